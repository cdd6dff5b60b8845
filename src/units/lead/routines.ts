// The director proposes a change to what runs by itself, and a person approves it.

import { stringify } from "yaml";
import { z } from "zod";
import { nowSchema } from "../../core/clock.js";
import { datesIn } from "../../core/dates.js";
import { suggest } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, shorten, stringsIn } from "../../core/json.js";
import { isLiquid } from "../../core/liquid.js";
import type { Agent } from "../../core/organisation.js";
import { matchesTool, rule } from "../../core/permissions.js";
import { demandsWrite, type Plan, type Step } from "../../core/plan.js";
import { holdsTool } from "../../core/plan-check.js";
import { ROUTINE_TOOLS } from "../../core/routine-tools.js";
import { callTool } from "../../effects/gate.js";
import { flag } from "../../journal/context.js";
import { cronFault, zoneFault } from "../../org/graphs.js";
import { ADDRESS } from "../addresses.js";
import type { StepResult, UnitContext } from "../brief.js";
import type { Assignment } from "../graph.js";
import type { Proposed } from "./reply.js";
import type { Round } from "./rounds.js";
import { asksForRoutine, isUsersRequest } from "./routine-offer.js";
import { optional } from "./spelling.js";

const words = z.string().trim().min(1);
const timing = { cron: words, timezone: optional(words) };

/** The steps of an outline that change a routine. `then` checks the steps of a new one. */
export const routineKinds = <Then extends z.ZodType>(then: Then) => ({
  routine: z.strictObject({ routine: words, ...timing, then }),
  schedule: z.strictObject({ schedule: words, ...timing }),
  pause: z.strictObject({ pause: words, until: optional(nowSchema) }),
  resume: z.strictObject({ resume: words }),
});

/** A change as the outline has it. A new routine comes with its plan, and with the outline that gave that. */
export interface RoutineChange {
  kind: keyof typeof ROUTINE_TOOLS;
  graph: string;
  cron?: string;
  timezone?: string;
  until?: string;
  plan?: Plan;
  written?: Json;
}

async function faultOf(
  { ctx, brief }: Assignment,
  { kind, graph, cron, timezone, plan, written }: RoutineChange,
) {
  const { graphs } = ctx.run.organisation;
  const ofTiming = cron !== undefined && ((await cronFault(cron)) ?? zoneFault(timezone));
  if (ofTiming) return ofTiming;
  if (kind !== "create") {
    if (!Object.hasOwn(graphs, graph))
      return `There is no graph "${graph}". ${suggest(graph, Object.keys(graphs))}`;
    return (
      kind !== "schedule" && graphs[graph]?.schedules.length === 0 && `The graph ${graph} has no schedule.`
    );
  }
  if (!/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(graph))
    return "Name the routine with a few words joined by hyphens.";
  if (graphs[graph]?.schedules.length === 0)
    return `There is a graph ${graph} already. Schedule it, or choose another name.`;
  if (Object.keys(plan?.steps ?? {}).length === 0) return 'Put what the routine does under "then".';
  const texts = [...stringsIn(written)];
  const { date: today } = ctx.run.constants.run as { date: string };
  const date = datesIn(texts.join("\n"), today).find((each) => !brief.task.includes(each));
  if (date)
    return `A routine runs on other days too, so write no date such as ${date}. Keep the user's words for the time.`;
  return texts.some(isLiquid) && "Write a routine's tasks in plain words, with no reference.";
}

/** What is wrong with the changes, found before anybody is asked to approve them. */
export async function routineFaults(
  assignment: Assignment,
  changes: RoutineChange[] = [],
): Promise<string[]> {
  if (changes.length > 0 && !isUsersRequest(assignment))
    return ["Only the user's own request can change a routine."];
  return (await Promise.all(changes.map((change) => faultOf(assignment, change)))).filter(
    (fault) => typeof fault === "string",
  );
}

/** A doubt about an outline that does once what was asked for again and again. Its plan is sent back for it only once. */
export const unscheduled = (assignment: Assignment, { outline, routines }: Proposed): string[] =>
  outline && !routines && asksForRoutine(assignment)
    ? ['The task seems to be for again and again, and the plan has no "routine" step.']
    : [];

const RECEIVERS = {
  to: ADDRESS,
  channel: /(?<=\s)#[\p{L}\p{N}_-]+/gu,
};

/** The narrowest rules under which a step runs unattended. A tool that the organisation says to ask about goes on asking. */
async function rulesFor(
  { run }: UnitContext,
  { agent: path = "", task = "", skill, rows }: Step,
): Promise<Json[]> {
  const { agents, skills } = run.organisation;
  const { permissions } = run.settings;
  const under = (agent: Agent): Agent[] => [
    agent,
    ...agent.team.flatMap((name) => under(agents[name] as Agent)),
  ];
  const doers = under(agents[path.split("/").at(-1) ?? ""] as Agent).filter(({ team }) => team.length === 0);
  const only = skills[skill ?? ""]?.tools ?? [];
  const asked = (permissions.ask ?? []).map((entry) => (typeof entry === "string" ? entry : entry.tool));
  const tools = (await run.tools.list(doers.flatMap((doer) => doer.tools))).filter(
    ({ name, readOnly }) =>
      !readOnly &&
      doers.some((doer) => holdsTool(doer, name)) &&
      (only.length === 0 || matchesTool(only, name)) &&
      !matchesTool(asked, name) &&
      !rule([permissions], name, {}),
  );
  return tools.flatMap(({ name: tool, inputSchema: { properties } }): Json[] => {
    const named = Object.entries(RECEIVERS)
      .filter(
        ([argument]) => rows === undefined && isObject(properties) && Object.hasOwn(properties, argument),
      )
      .flatMap(([argument, pattern]) => {
        // One rule holds them all, since every receiver of a call must fit the same rule.
        const [first, ...others] = new Set(task.match(pattern));
        return first ? { tool, with: { [argument]: others.length > 0 ? [first, ...others] : first } } : [];
      });
    return named.length > 0 ? named : [tool];
  });
}

async function argumentsOf({ ctx, brief }: Assignment, change: RoutineChange): Promise<JsonObject> {
  const { kind, graph, cron, until, plan } = change;
  if (cron === undefined) return { graph, ...(until && { until }) };
  const known = ctx.run.organisation.graphs[graph];
  const { zone } = ctx.run.constants.run as { zone: string };
  const own = /^UTC./.test(zone) ? Intl.DateTimeFormat().resolvedOptions().timeZone : zone;
  const timezone = change.timezone ?? known?.schedules[0]?.timezone ?? own;
  if (kind !== "create") return { graph, cron, timezone };
  const writing = Object.values(plan?.steps ?? {}).filter(({ effects }) => demandsWrite(effects));
  const rules = (await Promise.all(writing.map((step) => rulesFor(ctx, step)))).flat();
  return {
    graph,
    ...(known && { replace: true }),
    description: shorten(brief.task, 500),
    cron,
    timezone,
    allow: [...new Map(rules.map((entry) => [JSON.stringify(entry), entry])).values()],
    plan: stringify(plan, { lineWidth: 0, aliasDuplicateObjects: false }),
  };
}

/** Takes the changes in a lead's plans through the gate, once its other work has ended well, and adds them to its answer. */
export async function withRoutines(
  assignment: Assignment,
  rounds: Round[],
  ending: StepResult,
): Promise<StepResult> {
  const { ctx } = assignment;
  const { results } = ctx.run;
  if (ending.error) return ending;
  const changes = new Map(
    rounds
      .flatMap(({ routines = [] }) => routines)
      .map((change) => [`${change.kind}.${change.graph}`, change]),
  );
  const worked = rounds.some(({ plan }) => Object.keys(plan.steps).length > 0);
  if (changes.size === 0) {
    if (asksForRoutine(assignment) && (worked || rounds.some(({ remember }) => remember)))
      flag(
        ctx,
        "The request seems to ask for something recurring, but nothing was scheduled. `cadre save` with --cron does that.",
      );
    return ending;
  }
  const said = worked && ending.result ? [(await results.get(ending.result)).text] : [];
  for (const [name, change] of changes) {
    const args = await argumentsOf(assignment, change);
    said.push((await callTool(ctx, { name, tool: ROUTINE_TOOLS[change.kind], args })).text);
  }
  return { result: results.keep(said.join("\n\n")).id };
}
