// Graph against plain retrieval on questions that need two passages: a product's, and its supplier's.
// Extraction is scripted, so this measures retrieval over a given graph and says nothing of any model's extraction.
import { startStandIn } from "../../test/servers/knowledge-stand-in.js";
import { MINILM, openWorkspace, share } from "./workspace.js";

const NAMES =
  `Alderby Brennick Corvane Dunmarsh Elstow Farrowby Glenmore Harwick Ingleby Jarrow Kestrin Lowther
  Marlden Northam Orrell Penhale Quarley Redmire Selwick Thornby`.split(/\s+/);
const LINES = "Aster Birch Cedar Dahlia Elm Fern Garnet Hazel Iris Juniper Kelp Laurel".split(" ");
const KINDS = ["Chair", "Desk", "Lamp", "Monitor", "Headset"];
const CITIES = "Porto Gdansk Malmo Ghent Turin Brno Leeds".split(" ");

const suppliers = NAMES.map((name) => `${name} Works`);
const products = LINES.flatMap((line) => KINDS.map((kind) => `${line} ${kind}`));
const supplierOf = (product: number) => (product * 7) % suppliers.length;

const TOPICS = [
  {
    fact: (n: number) => `expects its invoices to be paid within ${14 + n * 3} days.`,
    ask: (product: string) => `How soon must we pay the company that makes the ${product}?`,
  },
  {
    fact: (n: number) => `ships from its factory in ${CITIES[n % CITIES.length]}.`,
    ask: (product: string) => `Where is the factory of the ${product}'s manufacturer?`,
  },
  {
    fact: (n: number) => `accepts no order below ${20 + n * 5} units.`,
    ask: (product: string) => `What is the minimum order at the supplier of the ${product}?`,
  },
];

const documents = [
  ...products.flatMap((product, n) => [
    [`product-${n}.txt`, `${product} is made by ${suppliers[supplierOf(n)]}.`] as const,
    [`care-${n}.txt`, `${product} should be cleaned with a dry cloth every ${2 + (n % 5)} weeks.`] as const,
  ]),
  ...suppliers.flatMap((supplier, n) =>
    TOPICS.map(({ fact }, topic) => [`supplier-${n}-${topic}.txt`, `${supplier} ${fact(n)}`] as const),
  ),
];

function extract(passage: string, missed: (passage: string) => boolean) {
  const names = [...products, ...suppliers, ...CITIES].filter((name) => passage.includes(name));
  const [source, target] = names;
  if (missed(passage)) return { entities: [], relations: [] };
  const relation = passage.includes("made by") ? "is made by" : "ships from";
  return {
    entities: names.map((name) => ({ name })),
    relations: target ? [{ source, relation, target }] : [],
  };
}

async function measure(tools: Record<string, string>, missed: (passage: string) => boolean) {
  const standIn = await startStandIn((passage) => extract(passage, missed));
  const env = { ...MINILM, KNOWLEDGE_MODEL: "scripted", KNOWLEDGE_MODEL_URL: standIn.url };
  const workspace = await openWorkspace(documents, env);
  const { maxModelCalls } = await workspace.call<{ maxModelCalls: number }>("graph_estimate");
  await workspace.call("graph_build", { maxModelCalls });
  for (const [label, tool] of Object.entries(tools)) {
    const hops: boolean[][] = [];
    for (const [n, product] of products.entries()) {
      const topic = n % TOPICS.length;
      const { passages } = await workspace.call(tool, { query: TOPICS[topic]?.ask(product), limit: 5 });
      const needed = [`/product-${n}.txt`, `/supplier-${supplierOf(n)}-${topic}.txt`];
      hops.push(needed.map((name) => passages.some(({ file }) => file.endsWith(name))));
    }
    table[label] = {
      "first passage": share(hops.map(([first]) => first === true)),
      "both passages": share(hops.map((found) => found.every(Boolean))),
    };
  }
  await Promise.all([workspace.close(), standIn.close()]);
}

const table: Record<string, Record<string, string>> = {};
const everyFourth = new Set(documents.filter((_, index) => index % 8 < 2).map(([, text]) => text));
await measure({ "plain (fused)": "search", "graph, perfect extraction": "graph_search" }, () => false);
await measure({ "graph, a quarter of passages missed": "graph_search" }, (passage) =>
  everyFourth.has(passage),
);
console.log(
  `Two-hop questions, top 5: ${documents.length} passages, ${products.length} questions, scripted extraction`,
);
console.table(table);
