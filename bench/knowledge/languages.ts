// Recall at 5 over Chinese, English and mixed documents. Exits with 1 if fused search is worse than full-text for any
// kind of question. Arguments: a value for KNOWLEDGE_EMBEDDINGS, and the sets to run.
import { documentsIn, load, openWorkspace, share } from "./workspace.js";

const [model = "local:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ...sets] =
  process.argv.slice(2);
const workspace = await openWorkspace(documentsIn("handbook.yaml", "chinese.yaml"), {
  KNOWLEDGE_EMBEDDINGS: model,
});
const table: Record<string, Record<string, string>> = {};

async function hits(questions: Record<string, string>, mode: string): Promise<boolean[]> {
  const found: boolean[] = [];
  for (const [query, label] of Object.entries(questions)) {
    const { passages } = await workspace.call("search", { query, mode, limit: 5 });
    found.push(passages.some(({ heading }) => heading === label.replace("/", " > ")));
  }
  return found;
}

for (const [set, kinds] of load<Record<string, Record<string, string>>>("languages.yaml")) {
  for (const [kind, questions] of sets.length === 0 || sets.includes(set) ? Object.entries(kinds) : []) {
    const [words, vector, fused] = [
      await hits(questions, "full-text"),
      await hits(questions, "vector"),
      await hits(questions, "fused"),
    ];
    const lost = words.filter((hit, at) => hit && !fused[at]).length;
    table[`${set}, ${kind}`] = {
      "full-text": share(words),
      vector: share(vector),
      fused: share(fused),
      "lost by fusing": String(lost),
    };
    if (fused.filter(Boolean).length < words.filter(Boolean).length) process.exitCode = 1;
  }
}
console.table(table);
await workspace.close();
