// What some steps can come to call, as far as that is known before they run.
import type { JsonObject } from "./json.js";
import type { Agent, Organisation } from "./organisation.js";
import { type Permissions, toolName } from "./permissions.js";
import { type Step, type Steps, unfold } from "./plan.js";

/** Where some work stands, as far as that decides which tools it gets. */
interface Standing {
  agent: Agent;
  /** Under `effects: none`. */
  readOnly: boolean;
  /** The tools that the skill in use lists. */
  only?: string[];
  /** The rules of the graphs that were called to get here, outermost first. */
  rules: Permissions[];
}

/** Tools that the work may call. `args` is absent where a model chooses them. */
export interface Reach extends Standing {
  pattern: string;
  args?: JsonObject;
}

/** "code" stands for a script, a shell or a user's own graph, of which nothing is known. */
type Reaches = Generator<Reach | "code">;

function* reachOfTask(organisation: Organisation, outer: Standing): Reaches {
  const { agent } = outer;
  const at = { ...outer, readOnly: outer.readOnly || agent.effects === "none" };
  if (agent.graph || agent.shell || agent.skills.some((name) => organisation.skills[name]?.entry))
    yield "code";
  for (const pattern of agent.tools) yield { ...at, pattern };
  for (const member of agent.team)
    yield* reachOfTask(organisation, { ...at, agent: organisation.agents[member] as Agent });
}

function* reachOfStep(organisation: Organisation, written: Step, outer: Standing): Reaches {
  const step = unfold(written);
  const agent = organisation.agents[step.agent ?? ""] ?? outer.agent;
  const skill = organisation.skills[step.skill ?? ""];
  const graph = organisation.graphs[step.graph ?? ""];
  const at = {
    agent,
    only: skill?.tools.length ? skill.tools : outer.only,
    readOnly: outer.readOnly || step.effects === "none",
    rules: graph?.permissions ? [...outer.rules, graph.permissions] : outer.rules,
  };
  // With a task as well, the employee may have to work out the skill's inputs, with any of its tools.
  const steps = step.steps ?? graph?.steps ?? (step.task === undefined ? skill?.plan?.steps : undefined);
  if (agent.graph || agent.shell || skill?.entry) yield "code";
  if (step.tool !== undefined) yield { ...at, pattern: toolName(step.tool), args: step.with ?? {} };
  else if (steps) for (const inner of Object.values(steps)) yield* reachOfStep(organisation, inner, at);
  else if (step.task !== undefined || step.skill !== undefined) yield* reachOfTask(organisation, at);
}

/** The reach of steps that stand under the director, as a graph's do. */
export function reachOf(organisation: Organisation, steps: Steps): (Reach | "code")[] {
  const top = { agent: organisation.agents[organisation.director] as Agent, readOnly: false, rules: [] };
  return [...reachOfStep(organisation, { steps }, top)];
}
