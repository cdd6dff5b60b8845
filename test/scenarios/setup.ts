import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { AGENTS, company, plan } from "../company.js";

export { call, plan, STOCK } from "../company.js";

export const ALLOW = { permissions: { allow: ["post.*"] } };

/**
 * `company`, with `config` as its cadre.yaml and `steps` as its graph `job`. `agents` changes or adds agents
 * by name. With `server`, the clerk also holds the tools of the MCP server `depot`.
 */
export async function office({
  script = {},
  config = {},
  steps,
  graph,
  agents = {},
  files = {},
  server,
  ...options
}: any = {}) {
  const depot = { command: process.execPath, args: [join(import.meta.dirname, "depot.mjs")], ...server };
  const changes = { ...(server && { clerk: { tools: ["shop.*", "depot.*"] } }), ...agents };
  const names = new Set([...AGENTS.map(({ name }) => name), ...Object.keys(changes)]);
  const opened = await company(script, {
    agents: [...names].map((name) => ({
      name,
      description: "Helps.",
      ...AGENTS.find((agent) => agent.name === name),
      ...changes[name],
    })),
    files: {
      "cadre.yaml": JSON.stringify(config),
      ...(steps && { "graphs/job.yaml": graphFile(steps, graph) }),
      ...(server && { ".mcp.json": JSON.stringify({ mcpServers: { depot } }) }),
      ...files,
    },
    ...options,
  });
  const { cadre, dir, model } = opened;
  const log = join(dir, "depot.log");
  return {
    ...opened,
    start: (job = {}, how = {}) => cadre.run({ graph: "job", ...job }, how),
    /** Decides the one item that the run waits for, and carries the run on. */
    async decide(run, decision = { action: "approve" } as any) {
      expect(run).toMatchObject({ status: "waiting", pending: [{}] });
      await cadre.decide(run.pending[0].id, decision, "ada");
      return cadre.resume(run.id);
    },
    rerun: async (run, from?: string) => cadre.resume((await cadre.rerun(run.id, { from })).id),
    /** The text of each prompt that an agent has sent. */
    prompts: (agent: string) => model.requests.filter((each) => each.agent === agent).map(textOf),
    served: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []),
  };
}

export const graphFile = (steps: object, rest = {}) =>
  JSON.stringify({ description: "A job.", steps, ...rest });

export const textOf = ({ messages }) => messages.map(({ text }) => text).join("\n");

export const MAILER = "communications/mailer";
export const CLERK = "operations/clerk";

/** Written steps that mail, and that call one of the clerk's tools. */
export const mail = (args: object = { to: "a" }, rest = {}) => ({
  agent: MAILER,
  tool: "post.send",
  with: args,
  ...rest,
});
export const use = (tool: string, rest = {}) => ({ agent: CLERK, tool, ...rest });

/** A plan that gives one member one task. */
export const give = (agent: string, step = {}, rest = {}) =>
  plan([{ agent, task: "Do your part.", ...step }], rest);

/** The director and one manager hand the request down to this employee. */
export const toMailer = (mailer, step = {}) => ({
  director: [give("communications", step)],
  communications: [give("mailer", step)],
  mailer,
});
export const toClerk = (clerk) => ({ director: [give("operations")], operations: [give("clerk")], clerk });

export const reader = (name: string, run) => ({
  name,
  description: "Reads.",
  readOnly: true,
  openWorld: false,
  run,
});
export const writer = (name: string, run, rest = {}) => ({
  name,
  description: "Writes.",
  readOnly: false,
  run,
  ...rest,
});

/** A function that throws the first `times` times. */
export function failing(times: number, then: (...args: any[]) => unknown = () => "Fine.") {
  let calls = 0;
  return (...args) => {
    if (calls++ < times) throw new Error("Out of order.");
    return then(...args);
  };
}

/** A promise that the test opens by hand. */
export function latch() {
  let open!: (value?: any) => void;
  const opened = new Promise<any>((resolve) => (open = resolve));
  return { open, opened };
}

export async function eventsOf(cadre, id: string) {
  const events: any[] = [];
  for await (const event of cadre.events(id)) events.push(event);
  return events;
}

export const skillFiles = (name: string, files: Record<string, string>, fields = "") => ({
  [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: Does it.\n${fields}\n---\nHow to ${name}.`,
  ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`skills/${name}/${path}`, text])),
});

export const scriptSkill = (name: string, body: string) =>
  skillFiles(
    name,
    { "scripts/run.js": `export default async function (inputs, cadre) { ${body} }` },
    "metadata: { entry: scripts/run.js }",
  );
