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
const totals: number[] = [];

for (const mode of ["full-text", "vector", "fused"]) {
  const ranks: number[] = [];
  const row: Record<string, string> = {};
  for (const [kind, questions] of load("questions.yaml")) {
    const start = ranks.length;
    for (const [query, label] of Object.entries(questions)) {
      const { passages } = await workspace.call("search", { query, mode, limit: 5 });
      ranks.push(passages.findIndex(({ heading }) => heading === label.replace("/", " > ")));
    }
    row[kind] = share(ranks.slice(start).map((rank) => rank >= 0));
  }
  const found = ranks.map((rank) => rank >= 0);
  table[mode] = { ...row, all: share(found), "all, at 1": share(ranks.map((rank) => rank === 0)) };
  totals.push(found.filter(Boolean).length);
}

console.log(await workspace.call("index"));
console.table(table);
await workspace.close();
if (totals.at(-1) !== Math.max(...totals)) process.exitCode = 1;
