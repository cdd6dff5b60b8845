// Cadre in three forms: "default", "plan" (each employee has `mode: plan`) and "graph" (the report as written steps).
import { pathToFileURL } from "node:url";
import type { GraphDefinition } from "../../dist/index.js";
import type { Open } from "./child.js";
import { workloadOf } from "./workloads/index.js";
import { FILE, TITLE } from "./workloads/report.js";

const week = "${{ inputs.week }}";
const call = (tool: string, args = {}) => ({ tool: `office.${tool}`, with: { week, ...args } });
const analysis = (topic: string) => ({
  agent: `research/${topic}_analyst`,
  steps: { read: call(`read_${topic}`), analyse: { prompt: `For week ${week}:\n\${{ steps.read.output }}` } },
});
const parts = ["market", "news", "sales", "stock"].map((step) => `\${{ steps.${step}.output }}`);

const weekly: GraphDefinition = {
  name: "weekly",
  inputs: { week: { type: "string" } },
  steps: {
    market: analysis("market"),
    news: analysis("news"),
    sales: { agent: "operations/sales_clerk", ...call("read_sales") },
    stock: { agent: "operations/stock_clerk", ...call("read_stock") },
    write: {
      agent: "communications/writer",
      ...call("write_report", { content: [TITLE, ...parts].join("\n\n") }),
    },
    mail: {
      agent: "communications/mailer",
      needs: ["write"],
      ...call("send_email", { to: "board", attachment: FILE }),
    },
  },
};

export const open: Open = async ({ job, form, build, dir, modelUrl, server, database }) => {
  const entry = build ? pathToFileURL(`${build}/dist/index.js`).href : "../../dist/index.js";
  const { openCadre }: typeof import("../../dist/index.js") = await import(entry);
  const { agents, request } = workloadOf(job);
  const mode = form === "plan" ? "plan" : undefined;
  const cadre = await openCadre({
    dir,
    database,
    agents: Object.entries(agents).map(([name, { job, team, tool }]) => ({
      name,
      description: job,
      instructions: job,
      ...(team ? { team } : { tools: [`office.${tool}`], mode }),
    })),
    graphs: form === "graph" ? [weekly] : [],
    servers: { office: server },
    config: {
      models: { default: { model: "scripted", baseUrl: modelUrl, apiKey: "not-a-real-key" } },
      permissions: {
        allow: Object.values(agents).flatMap(({ tool, sink }) => (sink ? `office.${tool}` : [])),
      },
    },
  });
  return {
    async run(week) {
      const run = await cadre.run(form === "graph" ? { graph: "weekly", inputs: { week } } : request(week));
      if (run.status !== "succeeded")
        throw new Error(`The run is ${run.status}. ${run.error?.message ?? ""}`);
    },
    close: () => cadre.close(),
  };
};
