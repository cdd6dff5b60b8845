// Runs that each read 150 results of 1 MB, in a server with a heap of 128 MB: npx tsx bench/memory/main.ts [JOB...]
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Run, RunSummary } from "../../src/index.js";
import { startModelServer } from "../../test/stand-ins/model.js";
import { serve } from "../outages/stage.js";

const [PAGES, HEAP_MB] = [150, 128];
const numbers = Array.from({ length: PAGES }, (_, index) => index + 1);
const read = (tool: string, n: unknown = "${{ item }}") => ({
  agent: "clerk",
  tool: `shelf.${tool}`,
  with: { n },
});
const each = (step: object) => ({ all: { forEach: numbers, ...step } });

const JOBS: Record<string, object> = {
  text: each(read("page")),
  rows: each(read("rows")),
  chain: Object.fromEntries(
    numbers.map((n) => [`p${n}`, { ...read("page", n), needs: n > 1 ? [`p${n - 1}`] : [] }]),
  ),
  loop: { all: { agent: "clerk", task: "Read every page." } },
  reports: each({ agent: "clerk", task: "Report on page ${{ item }}." }),
  writes: each({
    steps: {
      page: read("page"),
      file: { agent: "clerk", tool: "shelf.file", with: { text: "${{ steps.page.text }}" } },
    },
  }),
};

let turn = 0;
const model = await startModelServer(({ messages }) => {
  const [, n] = /Report on page (\d+)/.exec(JSON.stringify(messages)) ?? [];
  if (!n) return ++turn > PAGES ? "All read." : { calls: [{ tool: "shelf_page", args: { n: turn } }] };
  return messages.some(({ role }) => role === "tool")
    ? "The rows are:\n\n${{ results.r1 }}"
    : { calls: [{ tool: "shelf_rows", args: { n: Number(n) } }] };
});

/** Each job waits for a moment at its end, so that the server also has to open the run again. */
async function measure(steps: object) {
  const server = await serve(
    {
      "agents/chief.md": "---\ndescription: Leads.\nteam: [clerk]\n---\n",
      "agents/clerk.md": `---\ndescription: Reads.\ntools: [shelf.*]\nmaxTurns: ${PAGES + 1}\n---\n`,
      ".mcp.json": {
        mcpServers: { shelf: { command: process.execPath, args: [join(import.meta.dirname, "server.mjs")] } },
      },
      "cadre.yaml": { permissions: { allow: ["shelf.*"] }, limits: { modelCalls: 1000 } },
      "graphs/job.yaml": {
        steps: {
          work: { steps },
          rest: { needs: "work", wait: "2s" },
          end: { needs: "rest", template: "Done." },
        },
      },
    },
    model.env,
    [`--max-old-space-size=${HEAP_MB}`],
  );
  const began = performance.now();
  try {
    const { id } = await server.api<Run>("runs", { graph: "job" });
    while (!(await server.api<RunSummary[]>("runs"))[0]?.finishedAt) await sleep(500);
    const { status, error } = await server.api<Run>(`runs/${id}`);
    if (error) console.error(error.message);
    return { status, seconds: Math.round((performance.now() - began) / 1000), peakMb: server.peakMb() };
  } catch (error) {
    console.error(error, server.said());
    return { status: "no answer" };
  } finally {
    await server.stop();
  }
}

const results: Record<string, Awaited<ReturnType<typeof measure>>> = {};
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS)) {
  results[name] = await measure(JOBS[name] ?? {});
  console.error(`${name}: ${JSON.stringify(results[name])}`);
}
await model.close();
console.table(results);
process.exitCode = Object.values(results).every(({ status }) => status === "succeeded") ? 0 : 1;
