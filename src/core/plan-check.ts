import { timeOf } from "./duration.js";
import { messageOf, suggest } from "./errors.js";
import { missingInputs, unknownInput } from "./inputs.js";
import { REMEMBER } from "./memory.js";
import { dependencies, expandedFields, findCycle, needsOf, referencesInField } from "./needs.js";
import { type Agent, isLead, type Organisation } from "./organisation.js";
import { ADDRESSING_KEYS } from "./people.js";
import { CALENDAR_FIELDS } from "./periods.js";
import { matchesTool, toolName } from "./permissions.js";
import { kindOf, kindsOf, type Plan, type Step } from "./plan.js";
import { type Author, isAlwaysText, type Path } from "./references.js";
import { isRoutineTool } from "./routine-tools.js";
import { endOfWait, isForEvent, senderIn } from "./wait.js";

/** What is wrong, and where in the plan: `["steps", "send", "agent"]`. */
export interface Fault {
  path: Path;
  message: string;
}

export interface Surroundings {
  /** A skill's steps are checked without the graphs, since they cannot run one. */
  organisation: Pick<Organisation, "agents" | "skills"> & Partial<Pick<Organisation, "director" | "graphs">>;
  /** The agent that runs the plan. */
  agent: Agent;
  author: Author;
  /** The names under `inputs`, and the ids of steps outside the plan that it can see. */
  inputs: readonly string[];
  steps?: readonly string[];
}

/** The surroundings of one step. */
interface StepSurroundings extends Omit<Surroundings, "steps"> {
  /** The ids in each list of steps that it can see. */
  lists: readonly ReadonlySet<string>[];
  inForEach?: boolean;
  inRepeat?: "work" | "until";
}

const sees = ({ lists }: StepSurroundings, id: string) => lists.some((ids) => ids.has(id));

const FIELDS: Record<string, string[]> = {
  steps: ["output", "text", "files", "status", "error", "by", "claimed"],
  run: ["id", "date", "time", "weekday", "zone", ...CALENDAR_FIELDS],
  previous: ["output", "startedAt"],
  round: ["number", "previous", "output"],
};

export function holdsTool(agent: Agent, tool: string): boolean {
  if (isRoutineTool(tool)) return isLead(agent);
  const granted = tool === REMEMBER ? agent.memory !== undefined : matchesTool(agent.tools, tool);
  return granted && !matchesTool(agent.disallowedTools, tool);
}

/** The end of a message to an agent that tried a tool which is not its own. */
export function whoHolds(agents: Organisation["agents"], tool: string, own: readonly string[]): string {
  const holders = Object.values(agents).filter((agent) => holdsTool(agent, tool));
  return holders.length > 0
    ? `It belongs to ${holders.map(({ name }) => name).join(", ")}.`
    : suggest(tool, own);
}

function referenceFault([root, name, field]: Path, at: StepSurroundings): string | undefined {
  const unknown = (what: string, given: unknown, valid: readonly string[] = []) =>
    given === undefined || valid.includes(String(given))
      ? undefined
      : `There is no ${what} "${given}". ${suggest(String(given), valid)}`;
  if (root === "inputs" && name !== undefined && at.inputs.length === 0 && at.author === "person")
    return `There is no input "${name}". Declare it under inputs, at the top of this file.`;
  if (root === "inputs") return unknown("input", name, at.inputs);
  if (root === "steps") {
    if (sees(at, String(name))) return unknown("field of a step", field, FIELDS.steps);
    const ids = at.lists.flatMap((list) => [...list]);
    return unknown("step", name, ids);
  }
  if (root === "item") return at.inForEach ? undefined : "`item` exists only in a step with forEach.";
  if (root === "run" && (field === "start" || field === "end"))
    return `Write run.${name}${field === "start" ? "Start" : "End"}, with no second dot.`;
  if (root === "round" && !at.inRepeat) return "`round` exists only in a step with repeat.";
  if (root === "round" && name === "output" && at.inRepeat !== "until")
    return "Only `until` reads round.output. The output of the round before is round.previous.";
  if (root === "run" || root === "previous" || root === "round")
    return unknown(`field of ${root}`, name, FIELDS[root]);
  return unknown("reference", root, ["inputs", "steps", "run", "previous", "item"]);
}

function* referenceFaults(value: unknown, path: Path, at: StepSurroundings): Generator<Fault> {
  try {
    for (const reference of referencesInField(String(path.at(-1)), value, at.author)) {
      const message = referenceFault(reference, at);
      if (message) yield { path, message };
    }
  } catch (error) {
    yield { path, message: messageOf(error) };
  }
}

function shapeFault(step: Step): [field: string | undefined, message: string] | undefined {
  const kinds = kindsOf(step);
  const kind = kindOf(step);
  const work = (["skill", "tool", "steps"] as const).filter((field) => step[field] !== undefined);
  const extra = kinds.slice(1).find((other) => kind !== "agent" || (other !== "skill" && other !== "tool"));
  if (kinds.length === 0)
    return [
      undefined,
      "A step needs one of: agent, skill, tool, graph, steps, prompt, template, ask, wait, fail.",
    ];
  if (extra) return [extra, `A step cannot have both ${kind} and ${extra}. Make them two steps.`];
  if (work.length > 1) return [work[1], `A step cannot have both ${work[0]} and ${work[1]}.`];
  if (kind === "agent" && work.length === 0 && !step.task?.trim()) {
    return ["agent", "Say what the agent is to do, with task, skill, tool or steps."];
  }
  if (step.steps && kind !== "agent" && kind !== "group")
    return ["steps", `A step cannot have both ${kind} and steps.`];
  if (step.steps && Object.keys(step.steps).length === 0) return ["steps", "Write at least one step."];
  if (step.task !== undefined && kind !== "agent" && kind !== "skill")
    return ["task", "A task needs an agent."];
  if (step.output !== undefined && !step.steps) return ["output", "`output` goes with nested steps."];
  if (step.rows !== undefined && (step.task === undefined || step.forEach !== undefined))
    return ["rows", "`rows` goes with a task, in place of forEach."];
  const addressing = ADDRESSING_KEYS.find((field) => step[field] !== undefined);
  if (addressing && kind !== "ask")
    return [
      addressing,
      `\`${addressing}\` goes with ask. For a call, put it in an ask rule under permissions.`,
    ];
  if (step.concurrency && !step.forEach) return ["concurrency", "`concurrency` goes with forEach."];
  if (isForEvent(step.wait) && step.choices === undefined && step.default !== undefined) {
    if (typeof step.wait === "object" && step.wait.replies)
      return ["default", "`replies` needs no `default`: a mail that nobody has answered gets null."];
    return step.timeout === undefined ? ["default", "A `default` needs a `timeout`."] : undefined;
  }
  const asking = (["choices", "default"] as const).find((field) => step[field] !== undefined);
  return asking && kind !== "ask" ? [asking, `\`${asking}\` goes with ask.`] : undefined;
}

/** The agent that does the step's work, or why there is none. */
function doerOf(step: Step, { organisation, agent, author }: StepSurroundings): Agent | string {
  // The only way for a graph to leave a task to the director itself.
  if (author === "person" && step.agent === agent.name) return agent;
  let doer = agent;
  for (const name of step.agent?.split("/") ?? []) {
    if (author === "model" && doer.sealed && doer !== agent)
      return `${doer.name} is sealed: give it the task.`;
    const member = doer.team.includes(name) ? organisation.agents[name] : undefined;
    if (!member) {
      const through = doer.team.find((other) => organisation.agents[other]?.team.includes(name));
      const hint = through ? `Write "${through}/${name}".` : suggest(name, doer.team);
      return `"${name}" is not on the team of ${doer.name}. ${hint}`;
    }
    doer = member;
  }
  return doer;
}

/** Only the director may run a graph, since a graph's steps reach every team. */
function* graphFaults(step: Step, path: Path, { organisation, agent }: StepSurroundings): Generator<Fault> {
  if (step.graph === undefined) return;
  const { graphs = {}, director } = organisation;
  const fault = (message: string, field = "graph") => ({ path: [...path, field], message });
  if (agent.name !== director)
    return yield fault(`Only the director can run a graph, and this step is ${agent.name}'s.`);
  const graph = Object.hasOwn(graphs, step.graph) ? graphs[step.graph] : undefined;
  if (!graph)
    return yield fault(`There is no graph "${step.graph}". ${suggest(step.graph, Object.keys(graphs))}`);
  const unknown = unknownInput(`The graph ${graph.name}`, graph.inputs, Object.keys(step.with ?? {}));
  if (unknown) yield fault(unknown, "with");
  const [missing] = missingInputs(graph.inputs, step.with ?? {});
  if (missing) yield fault(`The graph ${graph.name} needs the input "${missing}" under with.`);
}

function* workFaults(step: Step, doer: Agent, path: Path, at: StepSurroundings): Generator<Fault> {
  const { agents, skills } = at.organisation;
  if (step.tool && (isLead(doer) || !holdsTool(doer, toolName(step.tool)))) {
    const hint = whoHolds(agents, toolName(step.tool), doer.tools);
    yield { path: [...path, "tool"], message: `${doer.name} does not hold the tool "${step.tool}". ${hint}` };
  }
  if (step.steps && doer.graph) {
    yield { path: [...path, "steps"], message: `${doer.name} is a graph of its own: give it a task.` };
  }
  if (!step.skill) return;
  const skill = doer.skills.includes(step.skill) ? skills[step.skill] : undefined;
  if (!skill) {
    const message = `${doer.name} does not have the skill "${step.skill}". ${suggest(step.skill, doer.skills)}`;
    yield { path: [...path, "skill"], message };
  } else if (skill.plan || Object.keys(skill.inputs).length > 0) {
    const unknown = unknownInput(`The skill ${skill.name}`, skill.inputs, Object.keys(step.with ?? {}));
    if (unknown) yield { path: [...path, "with"], message: unknown };
    const given = [...at.inputs, ...(step.needs ?? []), ...Object.keys(step.with ?? {})];
    const [missing] = missingInputs(skill.inputs, Object.fromEntries(given.map((name) => [name, true])));
    if (missing && !step.task) {
      yield {
        path: [...path, "skill"],
        message: `The skill ${skill.name} needs the input "${missing}" under with.`,
      };
    }
  }
}

/** What would otherwise go wrong only once the steps before it had run. */
function* valueFaults({ if: condition, wait, repeat }: Step, path: Path): Generator<Fault> {
  for (const [field, text] of Object.entries({ if: condition, repeat: repeat?.until })) {
    const message = "This is text, and so always true. Put the whole condition inside one ${{ }}.";
    if (typeof text === "string" && isAlwaysText(text)) yield { path: [...path, field], message };
  }
  try {
    if (typeof wait === "string" && !wait.includes("{")) endOfWait(wait, 0);
    if (typeof wait === "object" && wait.until?.includes("{") === false) timeOf(wait.until);
  } catch (error) {
    yield {
      path: [...path, "wait", ...(typeof wait === "object" ? ["until"] : [])],
      message: messageOf(error),
    };
  }
}

function* stepFaults(step: Step, path: Path, at: StepSurroundings): Generator<Fault> {
  const shape = shapeFault(step);
  if (shape) return yield { path: shape[0] ? [...path, shape[0]] : path, message: shape[1] };
  yield* valueFaults(step, path);
  for (const need of step.needs ?? []) {
    const message = referenceFault(["steps", need], at);
    if (message) yield { path: [...path, "needs"], message };
  }
  const sender = senderIn(step.wait);
  const unknown = sender === undefined ? undefined : referenceFault(["steps", sender], at);
  if (unknown) yield { path: [...path, "wait"], message: unknown };
  const inItem = { ...at, inForEach: at.inForEach || step.forEach !== undefined };
  const inRound = { ...inItem, inRepeat: step.repeat ? ("work" as const) : at.inRepeat };
  const inside = { ...inRound, inputs: [...at.inputs, ...Object.keys(step.with ?? {})] };
  const { output: _output, ...fields } = expandedFields(step);
  for (const [field, value] of Object.entries(fields)) {
    const seesWith = ["task", "prompt", "template", "ask", "fail"].includes(field);
    const around: Record<string, StepSurroundings> = {
      forEach: at,
      if: inItem,
      once: inItem,
      repeat: { ...inItem, inRepeat: "until" },
    };
    yield* referenceFaults(value, [...path, field], around[field] ?? (seesWith ? inside : inRound));
  }
  const doer = doerOf(step, at);
  if (typeof doer === "string") return yield { path: [...path, "agent"], message: doer };
  yield* graphFaults(step, path, at);
  yield* workFaults(step, doer, path, at);
  if (step.steps)
    yield* planFaults({ steps: step.steps, output: step.output }, path, { ...inside, agent: doer });
}

function* planFaults(plan: Plan, path: Path, outside: StepSurroundings): Generator<Fault> {
  const at = { ...outside, lists: [new Set(Object.keys(plan.steps)), ...outside.lists] };
  const faults = Object.entries(plan.steps).flatMap(([id, step]) => [
    ...stepFaults(step, [...path, "steps", id], at),
  ]);
  yield* faults;
  yield* referenceFaults(plan.output, [...path, "output"], at);
  if (faults.length > 0) return;
  const selfish = Object.entries(plan.steps).find(
    ([id, step]) => !sees(outside, id) && needsOf(step, at.author).includes(id),
  );
  const cycle = selfish ? [selfish[0], selfish[0]] : findCycle(dependencies(plan.steps, at.author));
  if (cycle?.[0]) {
    const hint = selfish?.[1].repeat ? " `until` reads the step's own output as round.output." : "";
    yield {
      path: [...path, "steps", cycle[0]],
      message: `These steps wait for each other: ${cycle.join(" → ")}.${hint}`,
    };
  }
}

/** Checks names, references and cycles, in a plan by a person or by a model. */
export function checkPlan(plan: Plan, surroundings: Surroundings): Fault[] {
  return [...planFaults(plan, [], { ...surroundings, lists: [new Set(surroundings.steps)] })];
}
