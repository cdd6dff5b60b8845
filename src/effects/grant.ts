import { CadreError, suggest } from "../core/errors.js";
import { REMEMBER } from "../core/memory.js";
import { matchesTool } from "../core/permissions.js";
import { holdsTool, whoHolds } from "../core/plan-check.js";
import type { Tool, Tools } from "../core/tool.js";
import type { Workspace } from "../core/workspace.js";
import type { ContextWith, StepContext } from "../journal/context.js";
import type { OutageContext } from "../journal/outage.js";
import { awaitServers } from "./sources.js";
import { type WorkspaceContext, workspaceOf } from "./workspace.js";

type Context = OutageContext &
  WorkspaceContext &
  ContextWith<"tools"> &
  Pick<StepContext, "readOnly" | "only">;

const inSkill = ({ only }: Context, name: string) => !only || matchesTool(only, name);
const withheld = ({ readOnly }: Context, tool: Tool) => readOnly && tool.declaresWrites;

/** The tools that a model is offered in this context. */
export async function grantedTools(ctx: Context): Promise<Tool[]> {
  const { tools: patterns, memory } = ctx.agent;
  await awaitServers(ctx, patterns);
  const tools = await ctx.run.tools.list(memory ? [...patterns, REMEMBER] : patterns, workspaceOf(ctx));
  return tools.filter(
    (tool) => holdsTool(ctx.agent, tool.name) && inSkill(ctx, tool.name) && !withheld(ctx, tool),
  );
}

export async function findTool(tools: Tools, name: string, workspace?: Workspace): Promise<Tool> {
  const missing = tools.missing(name);
  if (missing.length > 0) {
    throw new CadreError(
      "server_unavailable",
      `${name} is not configured. Set ${missing.join(" and ")} in .env.`,
    );
  }
  const tool = (await tools.list([name], workspace)).find((listed) => listed.name === name);
  if (tool) return tool;
  const others = await tools.list([`${name.split(".")[0]}.*`]);
  const hint =
    others.length > 0
      ? suggest(
          name,
          others.map((other) => other.name),
        )
      : "`cadre tools` lists them.";
  throw new CadreError("unknown_tool", `There is no tool "${name}". ${hint}`);
}

export async function grantedTool(ctx: Context, name: string): Promise<Tool> {
  const { agent, run, only } = ctx;
  if (!holdsTool(agent, name)) {
    const hint = whoHolds(run.organisation.agents, name, agent.tools);
    throw new CadreError("unknown_tool", `${agent.name} does not hold the tool "${name}". ${hint}`);
  }
  if (!inSkill(ctx, name)) {
    throw new CadreError(
      "unknown_tool",
      `The skill in use does not list "${name}". It lists ${only?.join(", ")}.`,
    );
  }
  await awaitServers(ctx, [name]);
  const tool = await findTool(run.tools, name, workspaceOf(ctx));
  if (!withheld(ctx, tool)) return tool;
  throw ctx.readOnly === "read"
    ? new CadreError("unknown_tool", `${name} changes things, and this step only finds.`)
    : new CadreError("denied", `${name} writes, and this step has \`effects: none\`.`);
}
