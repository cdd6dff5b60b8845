import { closest } from "fastest-levenshtein";
import { MultiDirectedGraph } from "graphology";
import type { Db } from "../database.js";
import type { Extraction } from "./model.js";

/** Nodes are keyed by `keyOf`. `hashes` are the passages that name an entity or state a relation. */
export type EntityGraph = MultiDirectedGraph<
  { name: string; type: string; hashes: string[] },
  { relation: string; hashes: string[] }
>;

/**
 * Names that differ only in case, width, accents, spacing or punctuation are one entity; "C++" and "C#" are two.
 * Chinese and Japanese mark no words, so each of their characters counts as one.
 */
export function keyOf(name: string): string {
  const plain = name.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain
    .toLowerCase()
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]\p{M}*/gu, " $& ")
    .replace(/[^\p{L}\p{N}\p{M}+#]+/gu, " ")
    .trim();
}

export function saveExtraction(db: Db, hash: string, { entities, relations }: Extraction): void {
  const addEntity = db.prepare("insert or ignore into entities values (?, ?, ?, ?)");
  const addRelation = db.prepare("insert or ignore into relations values (?, ?, ?, ?)");
  // Models often relate a thing that they forgot to list.
  const ends = relations
    .flatMap(({ source, target }) => [source, target])
    .map((name) => ({ name, type: "" }));
  db.transaction(() => {
    if (!db.prepare("select 1 from passages where hash = ?").get(hash)) return;
    db.prepare("insert or ignore into extractions values (?)").run(hash);
    for (const { name, type } of [...entities, ...ends]) {
      if (keyOf(name)) addEntity.run(hash, keyOf(name), name, type);
    }
    for (const { source, relation, target } of relations) {
      const [from, to] = [keyOf(source), keyOf(target)];
      if (from && to && from !== to) addRelation.run(hash, from, relation, to);
    }
  }).immediate();
}

/** The same rows always give the same graph, in the same order. */
export function loadGraph(db: Db): EntityGraph {
  const graph: EntityGraph = new MultiDirectedGraph();
  const entities = db.prepare<[], { key: string; name: string; type: string; hashes: string }>(
    `select key, min(name) as name, max(type) as type, group_concat(hash) as hashes
     from entities group by key order by key`,
  );
  const relations = db.prepare<[], { source: string; relation: string; target: string; hashes: string }>(
    `select source, relation, target, group_concat(hash) as hashes from relations
     group by source, relation, target order by source, relation, target`,
  );
  db.transaction(() => {
    for (const { key, name, type, hashes } of entities.iterate()) {
      graph.addNode(nodeOf(key), { name, type, hashes: hashes.split(",") });
    }
    for (const { source, relation, target, hashes } of relations.iterate()) {
      graph.addEdge(nodeOf(source), nodeOf(target), { relation, hashes: hashes.split(",") });
    }
  })();
  return graph;
}

/**
 * The spaces let one node be sought in another as whole words, and keep a name such as "constructor" safe in
 * the plain objects that graphology indexes by node.
 */
function nodeOf(key: string): string {
  return ` ${key} `;
}

/** The entity with this name, or else the only one whose name contains it. */
export function findEntity(graph: EntityGraph, name: string): string {
  const wanted = nodeOf(keyOf(name));
  if (graph.hasNode(wanted)) return wanted;
  const matches = graph.filterNodes((node) => node.includes(wanted));
  if (matches.length === 1) return matches[0] as string;
  const near = matches.length > 0 ? matches.slice(0, 10) : [closest(wanted, graph.nodes())];
  const names = near.map((node) => `"${graph.getNodeAttribute(node, "name")}"`);
  throw new Error(`There is no entity "${name}". Did you mean ${names.join(" or ")}?`);
}

/** The entities that a text names. "Aster Pro" in a question does not also count as "Aster". */
export function entitiesIn(graph: EntityGraph, text: string): string[] {
  const sentence = nodeOf(keyOf(text));
  const named = graph.filterNodes((node) => sentence.includes(node));
  return named.filter((node) => !named.some((other) => other !== node && other.includes(node)));
}

export function factOf(graph: EntityGraph, edge: string) {
  return {
    source: graph.getSourceAttribute(edge, "name"),
    relation: graph.getEdgeAttribute(edge, "relation"),
    target: graph.getTargetAttribute(edge, "name"),
  };
}
