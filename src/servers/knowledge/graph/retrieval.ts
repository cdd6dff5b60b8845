import { undirectedSingleSourceLength } from "graphology-shortest-path/unweighted.js";
import type { Db } from "../database.js";
import { fuse, relativeToBest, type Scores } from "../ranking.js";
import { words } from "../terms.js";
import { findCommunities } from "./communities.js";
import { type EntityGraph, entitiesIn, factOf, findEntity } from "./entities.js";

const MAX_RELATIONS = 60;
const MAX_PATHS = 5;
const MAX_SOURCES = 10;
const MAX_NAMES = 20;

function sourcesOf(db: Db, hashes: string[]) {
  return db
    .prepare<[string, number], { file: string; place: string }>(
      "select file, place from passages where hash in (select value from json_each(?)) order by id limit ?",
    )
    .all(JSON.stringify(hashes), MAX_SOURCES);
}

function cited(db: Db, graph: EntityGraph, edge: string) {
  return { ...factOf(graph, edge), sources: sourcesOf(db, graph.getEdgeAttribute(edge, "hashes")) };
}

/** The relations within `hops` of an entity, in either direction, nearest first. */
export function neighbourhood(db: Db, graph: EntityGraph, entity: string, hops: number) {
  const start = findEntity(graph, entity);
  const edges = new Set<string>();
  let nodes = new Set([start]);
  for (let hop = 0; hop < hops; hop++) {
    for (const edge of [...nodes].flatMap((node) => graph.edges(node))) edges.add(edge);
    nodes = new Set([...edges].flatMap((edge) => graph.extremities(edge)));
  }
  const { name, type, hashes } = graph.getNodeAttributes(start);
  return {
    entity: { name, type, sources: sourcesOf(db, hashes) },
    relations: [...edges].slice(0, MAX_RELATIONS).map((edge) => cited(db, graph, edge)),
    omitted: Math.max(0, edges.size - MAX_RELATIONS),
  };
}

/** The shortest chains of relations between two entities; none when they are not connected. */
export function shortestPaths(db: Db, graph: EntityGraph, from: string, to: string) {
  const [start, end] = [findEntity(graph, from), findEntity(graph, to)];
  if (start === end) throw new Error(`"${from}" and "${to}" are the same entity.`);
  const distance = undirectedSingleSourceLength(graph, end);
  let paths = [{ node: start, edges: [] as string[] }];
  if (distance[start] === undefined) return [];
  for (let left = distance[start] - 1; left >= 0; left--) {
    const longer = paths.flatMap(({ node, edges }) =>
      graph.edges(node).map((edge) => ({ node: graph.opposite(node, edge), edges: [...edges, edge] })),
    );
    paths = longer.filter(({ node }) => distance[node] === left).slice(0, MAX_PATHS);
  }
  return paths.map(({ edges }) => edges.map((edge) => cited(db, graph, edge)));
}

/** The summaries that still hold, by the rarity of the words they share with the query, then by size. */
export function communitySummaries(db: Db, graph: EntityGraph, query: string, limit: number) {
  const read = db.prepare<[string], { title: string; summary: string }>(
    "select title, summary from summaries where community = ?",
  );
  const communities = findCommunities(graph);
  const summarised = communities.flatMap(({ id, entities, hashes }) =>
    read.all(id).map(({ title, summary }) => {
      const vocabulary = new Set(words(`${title} ${summary} ${entities.join(" ")}`));
      return { title, summary, entities, hashes, vocabulary, score: 0 };
    }),
  );
  for (const word of new Set(words(query))) {
    const matching = summarised.filter(({ vocabulary }) => vocabulary.has(word));
    for (const community of matching) community.score += 1 / matching.length;
  }
  const best = summarised.sort((a, b) => b.score - a.score).slice(0, limit);
  return {
    communities: best.map(({ title, summary, entities, hashes }) => ({
      title,
      summary,
      entities: entities.slice(0, MAX_NAMES),
      sources: sourcesOf(db, hashes),
    })),
    unsummarised: communities.length - summarised.length,
  };
}

/**
 * Raises the passages about the entities that a question names, and about their neighbours. Those hold the
 * second fact of a two-hop question, which shares no name with the question itself.
 */
export function favourNeighbours(db: Db, graph: EntityGraph, query: string) {
  const named = entitiesIn(graph, query);
  const nearness = new Map<string, number>();
  const reach = (node: string, weight: number) => {
    for (const hash of graph.getNodeAttribute(node, "hashes")) {
      nearness.set(hash, Math.max(weight, nearness.get(hash) ?? 0));
    }
  };
  for (const node of named) {
    reach(node, 1);
    // A neighbour that is linked to everything says little about this entity.
    for (const neighbour of graph.neighbors(node))
      reach(neighbour, 1 / Math.log2(1 + graph.degree(neighbour)));
  }
  const idsOf = db.prepare<[string], number>("select id from passages where hash = ?").pluck();
  return {
    entities: named.map((node) => graph.getNodeAttribute(node, "name")),
    rerank(scores: Scores): Scores {
      const near = [...nearness].flatMap(([hash, weight]) =>
        idsOf.all(hash).map((id) => [id, weight] as const),
      );
      return near.length > 0 ? fuse(relativeToBest(scores), new Map(near)) : scores;
    },
  };
}
