import { createRequire } from "node:module";
import { UndirectedGraph } from "graphology";
import { hashOf } from "../indexer.js";
import { type EntityGraph, factOf } from "./entities.js";

// The package is CommonJS, but its types describe a default export.
const louvain: typeof import("graphology-communities-louvain").default = createRequire(import.meta.url)(
  "graphology-communities-louvain",
);

/** Only the largest are summarised, which bounds a build's model calls before its graph exists. */
export const MAX_COMMUNITIES = 50;
const MIN_ENTITIES = 3;
const MAX_FACTS = 80;

export interface Community {
  /** The hash of the facts, so that a summary is served only while all that it was written from still holds. */
  id: string;
  /** Best connected first. */
  entities: string[];
  facts: string[];
  hashes: string[];
}

/** Groups of closely linked entities, by the Louvain method, largest first. */
export function findCommunities(graph: EntityGraph): Community[] {
  const links = new UndirectedGraph<Record<string, never>, { weight: number }>();
  graph.forEachEdge((_edge, { hashes }, source, target) => {
    links.updateEdge(source, target, ({ weight = 0 }) => ({ weight: weight + hashes.length }));
  });
  const groups = new Map<number, Set<string>>();
  for (const [node, group] of Object.entries(louvain(links, { randomWalk: false }))) {
    groups.set(group, (groups.get(group) ?? new Set<string>()).add(node));
  }
  return [...groups.values()]
    .filter((members) => members.size >= MIN_ENTITIES)
    .sort((a, b) => b.size - a.size)
    .slice(0, MAX_COMMUNITIES)
    .map((members) => describe(graph, members));
}

function describe(graph: EntityGraph, members: Set<string>): Community {
  const nodes = [...members].sort((a, b) => graph.degree(b) - graph.degree(a) || (a < b ? -1 : 1));
  const within = nodes.flatMap((node) =>
    graph.filterEdges(
      node,
      (_edge, _attributes, source, target) => members.has(source) && members.has(target),
    ),
  );
  const edges = [...new Set(within)].slice(0, MAX_FACTS);
  const facts = edges.map((edge) => Object.values(factOf(graph, edge)).join(" ")).sort();
  return {
    id: hashOf(facts.join("\n")),
    entities: nodes.map((node) => graph.getNodeAttribute(node, "name")),
    facts,
    hashes: [...new Set(edges.flatMap((edge) => graph.getEdgeAttribute(edge, "hashes")))],
  };
}
