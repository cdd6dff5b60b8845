// Recall at 5 of full-text, vector and fused search. Exits with 1 if fused is worse than either.
import { documentsIn, load, MINILM, openWorkspace, share } from "./workspace.js";

const workspace = await openWorkspace(documentsIn("handbook.yaml"), MINILM);
const table: Record<string, Record<string, string>> = {};

async function measure(set: string, mode: string): Promise<number> {
  const ranks: number[] = [];
  const row: Record<string, string> = {};
  for (const [kind, questions] of load(`${set}.yaml`)) {
    const start = ranks.length;
    for (const [query, label] of Object.entries(questions)) {
      const { passages } = await workspace.call("search", { query, mode, limit: 5 });
      ranks.push(passages.findIndex(({ heading }) => heading === label.replace("/", " > ")));
    }
    row[kind] = share(ranks.slice(start).map((rank) => rank >= 0));
  }
  const found = ranks.map((rank) => rank >= 0);
  table[`${set}, ${mode}`] = {
    ...row,
    all: share(found),
    "all, at 1": share(ranks.map((rank) => rank === 0)),
  };
  return found.filter(Boolean).length;
}

const { passages } = await workspace.call<{ passages: number }>("index");
console.log(`Recall at 5, over ${passages} passages`);
for (const set of ["questions", "held-out"]) {
  const better = Math.max(await measure(set, "full-text"), await measure(set, "vector"));
  if ((await measure(set, "fused")) < better) {
    console.error(`Missed: on ${set}.yaml, fused search is worse than one of its parts.`);
    process.exitCode = 1;
  }
}
console.table(table);
await workspace.close();
