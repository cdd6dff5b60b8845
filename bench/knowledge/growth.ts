// How indexing time grows from 1,000 to 10,000 short documents, without and with a real embedding model.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { MINILM, openWorkspace } from "./workspace.js";

const handbook: Record<string, Record<string, string>> = parse(
  readFileSync(new URL("handbook.yaml", import.meta.url), "utf8"),
);
const texts = Object.values(handbook).flatMap(Object.values);

/** Each differs from all the others, so that none is spared its embedding. */
function* documents(count: number) {
  for (let n = 0; n < count; n++)
    yield [`note-${n}.md`, `# Note ${n}\n\n${texts[n % texts.length]}\n`] as const;
}

async function timed(work: () => Promise<unknown>) {
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { wall: (performance.now() - start) / 1000, cpu: (user + system) / 1e6 };
}

async function measure(count: number) {
  const workspace = await openWorkspace([], MINILM);
  const search = () => workspace.call("search", { query: "How long is the warranty?" });
  await search(); // Loads the model: a fixed cost would flatter the ratio.
  workspace.add(documents(count));
  const times = {
    "full-text index": await timed(() => workspace.call("index")),
    embedding: await timed(search),
    "a later search": await timed(search),
  };
  if ((await search()).documents !== count) throw new Error("Some documents were not indexed.");
  await workspace.close();
  return Object.entries(times);
}

await measure(100); // Warms up the modules and the compiler.
const [small, large] = [await measure(1000), await measure(10_000)];
console.log("Indexing time, for ten times the documents");
console.table(
  small.flatMap(([step, few], index) =>
    (["cpu", "wall"] as const).map((clock) => {
      const many = large[index]?.[1][clock] ?? Number.NaN;
      const ratio = (many / few[clock]).toFixed(1);
      return { step, clock, "1,000 (s)": few[clock].toFixed(2), "10,000 (s)": many.toFixed(2), ratio };
    }),
  ),
);
