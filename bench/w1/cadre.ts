// Cadre on W1, in three forms: "default", "plan" (each employee has `mode: plan`) and "graph" (written steps).
import { type GraphDefinition, openCadre } from "../../dist/index.js";
import type { Open } from "./child.js";
import { FILE, JOBS, ROLES, type Role, requestFor, TEAMS, TITLE, TOOLS } from "./workload.js";

const week = "${{ inputs.week }}";
const call = (role: Role, args = {}) => ({ tool: `office.${TOOLS[role]}`, with: { week, ...args } });
const analysis = (role: Role) => ({
  agent: `research/${role}`,
  steps: { read: call(role), analyse: { prompt: `For week ${week}:\n\${{ steps.read.output }}` } },
});
const parts = ["market", "news", "sales", "stock"].map((step) => `\${{ steps.${step}.output }}`);

const weekly: GraphDefinition = {
  name: "weekly",
  inputs: { week: { type: "string" } },
  steps: {
    market: analysis("market_analyst"),
    news: analysis("news_analyst"),
    sales: { agent: "operations/sales_clerk", ...call("sales_clerk") },
    stock: { agent: "operations/stock_clerk", ...call("stock_clerk") },
    write: { agent: "communications/writer", ...call("writer", { content: [TITLE, ...parts].join("\n\n") }) },
    mail: {
      agent: "communications/mailer",
      needs: ["write"],
      ...call("mailer", { to: "board", attachment: FILE }),
    },
  },
};

export const open: Open = async ({ form, dir, modelUrl, server, database }) => {
  const mode = form === "plan" ? "plan" : undefined;
  const cadre = await openCadre({
    dir,
    database,
    agents: ROLES.map((name) => ({
      name,
      description: JOBS[name],
      instructions: JOBS[name],
      ...(TEAMS[name] ? { team: TEAMS[name] } : { tools: [`office.${TOOLS[name]}`], mode }),
    })),
    graphs: form === "graph" ? [weekly] : [],
    servers: { office: server },
    config: {
      models: { default: { model: "scripted", baseUrl: modelUrl, apiKey: "not-a-real-key" } },
      permissions: { allow: ["office.write_report", "office.send_email"] },
    },
  });
  return {
    async run(week) {
      const run = await cadre.run(
        form === "graph" ? { graph: "weekly", inputs: { week } } : requestFor(week),
      );
      if (run.status !== "succeeded")
        throw new Error(`The run is ${run.status}. ${run.error?.message ?? ""}`);
    },
    close: () => cadre.close(),
  };
};
