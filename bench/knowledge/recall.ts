// Recall at 5 of full-text, vector and fused search. Exits with 1 if fused is worse than either.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { MINILM, openWorkspace, share } from "./workspace.js";

function load(file: string): [string, Record<string, string>][] {
  return Object.entries(parse(readFileSync(new URL(file, import.meta.url), "utf8")));
}

const documents = load("handbook.yaml").map(([name, sections]) => {
  const body = Object.entries(sections).map(([heading, text]) => `## ${heading}\n\n${text}\n`);
  return [`${name}.md`, `# ${name}\n\n${body.join("\n")}`] as const;
});
const workspace = await openWorkspace(documents, MINILM);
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
