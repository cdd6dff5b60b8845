import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { company } from "../company.js";

const files = {
  "graphs/weekly.yaml": `
steps:
  stock: { agent: operations/clerk, tool: shop.stock }
  broken: { agent: operations/clerk, tool: shop.broken, continueOnError: true }
  word: { prompt: Word it. }
  send: { agent: communications/mailer, needs: [stock, broken, word], tool: post.send }
`,
};
const broken = {
  name: "shop.broken",
  description: "Fails.",
  readOnly: true,
  run: () => Promise.reject(new Error("No.")),
};

test("metrics count runs, the queue, tokens, and each tool's time and errors", async () => {
  const { cadre } = await company({ director: ["Worded."] }, { files, tools: [broken] });
  const service = await cadre.serve({ work: false });
  const { usage } = await cadre.run({ graph: "weekly" });
  await cadre.submit({ graph: "weekly" });
  await cadre.submit({ graph: "weekly" });

  expect(usage.inputTokens).toBeGreaterThan(0);
  expect((await service.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      "cadre_store_up 1",
      'cadre_runs{status="waiting"} 1',
      'cadre_runs{status="failed"} 0',
      "cadre_queue_depth 2",
      "cadre_runs_in_progress 0",
      'cadre_run_turns_total{status="waiting"} 1',
      'cadre_pending_total{kind="approval"} 1',
      `cadre_tokens_total{model="scripted",agent="director",type="input"} ${usage.inputTokens}`,
      'cadre_tool_call_seconds_count{tool="shop.stock"} 1',
      'cadre_tool_errors_total{tool="shop.broken",code="tool_failed"} 1',
    ]),
  );
});

test("the manual names exactly the metrics that there are", async () => {
  const { cadre } = await company();
  const served = (await (await cadre.serve()).metrics()).match(/(?<=# TYPE )\w+/g);
  const page = readFileSync(new URL("../../docs/monitoring.md", import.meta.url), "utf8");
  const section = page.split(/^## /m).find((part) => part.startsWith("Metrics"));
  expect(new Set(section.match(/\bcadre_\w+/g))).toEqual(new Set(served));
});
