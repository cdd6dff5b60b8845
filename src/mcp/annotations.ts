import { setTimeout as sleep } from "node:timers/promises";
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type { Cadre } from "../api.js";
import type { Agent, Organisation } from "../core/organisation.js";
import { matchesTool, toolName } from "../core/permissions.js";
import { type Step, unfold } from "../core/plan.js";
import { holdsTool } from "../core/plan-check.js";
import type { Tool } from "../core/tool.js";

const LISTING_MS = 5000;

/** Tools that some work can call, as an agent that holds them and their patterns; or code, which can do anything. */
type Means = { agent: Agent; patterns: string[] } | "code";

/** What can be reached from a step that stands under `above`. */
function* meansOf(organisation: Organisation, above: Agent, written: Step): Generator<Means> {
  const step = unfold(written);
  const agent = organisation.agents[step.agent ?? ""] ?? above;
  const skill = organisation.skills[step.skill ?? ""];
  // With a task as well, the employee may have to work out the skill's inputs, with any of its tools.
  const steps = step.steps ?? (step.task === undefined ? skill?.plan?.steps : undefined);
  if (agent.graph || agent.shell || skill?.entry) yield "code";
  else if (step.tool !== undefined) yield { agent, patterns: [toolName(step.tool)] };
  else if (steps) for (const inner of Object.values(steps)) yield* meansOf(organisation, agent, inner);
  else if (step.task !== undefined || step.skill !== undefined) {
    if (agent.skills.some((name) => organisation.skills[name]?.entry)) yield "code";
    yield { agent, patterns: agent.tools };
    for (const member of agent.team) yield* meansOf(organisation, agent, { agent: member, task: "" });
  }
}

/** Undefined unless all of them are known: a server may be slow, broken or not set up. */
async function toolsOf(
  cadre: Cadre,
  { agent, patterns }: Exclude<Means, "code">,
): Promise<Tool[] | undefined> {
  const tools = await Promise.race([
    cadre.tools(patterns).catch(() => undefined),
    sleep(LISTING_MS, undefined, { ref: false }),
  ]);
  const complete = patterns.every((pattern) => tools?.some(({ name }) => matchesTool([pattern], name)));
  return complete ? tools?.filter(({ name }) => holdsTool(agent, name)) : undefined;
}

/** What a step may do, judged by every tool that it can reach. What is not known is taken at its worst. */
export async function annotationsOf(cadre: Cadre, step: Step): Promise<ToolAnnotations> {
  const { organisation } = cadre;
  const means = [...meansOf(organisation, organisation.agents[organisation.director] as Agent, step)];
  const listed = means.includes("code")
    ? [undefined]
    : await Promise.all(means.map((each) => (each === "code" ? undefined : toolsOf(cadre, each))));
  const readOnly = listed.every((tools) => tools?.every((tool) => tool.readOnly));
  return {
    readOnlyHint: readOnly,
    destructiveHint: !readOnly,
    idempotentHint: readOnly,
    openWorldHint: !listed.every((tools) => tools?.every((tool) => !tool.openWorld)),
  };
}
