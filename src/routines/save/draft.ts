import { wrongCall } from "../../core/calls.js";
import type { JsonObject } from "../../core/json.js";
import type { Agent, Graph, Inputs, Organisation } from "../../core/organisation.js";
import { STEP_ID } from "../../core/plan.js";
import type { RunRow } from "../../core/store.js";
import { ROOT_SCOPE } from "../../journal/scope.js";
import type { Recording } from "../recording.js";
import { isLive, pathTo, stepsIn } from "../steps.js";
import { escaped } from "../wording.js";
import { freezeWork, type Past } from "./freeze.js";
import { withNamedInputs } from "./inputs.js";
import { shortened } from "./shorten.js";
import { inputHandle } from "./sight.js";

/** A run as a graph, before it has a name or a schedule. */
export interface Draft extends Pick<Past, "thinking" | "warnings"> {
  graph: Omit<Graph, "name" | "schedules">;
}

export const defaultsOf = (inputs: Inputs): JsonObject =>
  Object.fromEntries(Object.entries(inputs).map(([name, { default: value = null }]) => [name, value]));

function withDefaults(values: JsonObject, declared: Inputs = {}): Inputs {
  const odd = Object.keys(values).find((name) => !STEP_ID.test(name));
  if (odd !== undefined)
    throw wrongCall(`A graph cannot have an input named "${odd}". Run it with another name.`);
  const given = Object.entries(values).filter(([, value]) => value !== null);
  return {
    ...declared,
    ...Object.fromEntries(given.map(([name, value]) => [name, { ...declared[name], default: value }])),
  };
}

/** Its steps are written already: the copy takes the run's inputs as its defaults. */
function copyOfGraph({ job, usage }: RunRow, { graphs, skills }: Organisation, name: string): Draft {
  const { name: _name, schedules: _schedules, triggers: _triggers, ...graph } = graphs[name] as Graph;
  const scripts = Object.values(skills).filter(({ entry }) => entry && usage.modelCalls > 0);
  return {
    graph: { ...graph, inputs: withDefaults(job.inputs ?? {}, graph.inputs) },
    thinking: new Set(scripts.map((skill) => skill.name)),
    warnings: [],
  };
}

/** What code alone can make of a run. `organisation` is as it was then, and `dir` is its folder. */
export async function draftOf(recording: Recording, organisation: Organisation, dir: string): Promise<Draft> {
  const { row, results, opening } = recording;
  const { job } = row;
  if (job.graph !== undefined) return copyOfGraph(row, organisation, job.graph);

  const { request = "", skill, limits } = job;
  const { previous } = opening;
  const past: Past = { ...recording, organisation, dir, request, thinking: new Set(), warnings: [] };
  const lastAnswer = previous ? (await results.get(previous.result)).output : null;
  const values = { ...(lastAnswer !== null && { last_answer: lastAnswer }), ...job.inputs };
  const inputs = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, inputHandle(name, value)]),
  );

  const agent = organisation.agents[row.agent] as Agent;
  const frozen = await freezeWork(past, {
    agent,
    scope: ROOT_SCOPE,
    skill,
    inputs,
    told: [],
    task: request,
    words: request,
  });
  const path = pathTo(organisation, agent.name);
  const effects = job.request === undefined ? undefined : agent.effects;
  const isTop = path === organisation.director;
  const written = frozen && { agent: path, effects, ...frozen };
  // The director's own name cannot begin a path.
  const short = written && !isTop ? shortened(written) : written;
  const step = short ?? { agent: path, skill, task: job.request && escaped(job.request) };
  const hoisted = frozen && isTop && !effects && Object.keys(frozen.with).length === 0;
  const plan = hoisted ? { steps: frozen.steps, output: frozen.output } : { steps: { main: step } };

  // Every brief held the user's request, so each task that stays in words is given it too.
  const hasTask = past.thinking.size > 0 || [...stepsIn(plan.steps)].some(([, each]) => isLive(each));
  const graph = {
    description: request || (organisation.skills[skill ?? ""]?.description ?? ""),
    inputs: withDefaults(values),
    ...(frozen && request && hasTask && { with: { request: escaped(request) } }),
    limits,
    ...plan,
  };
  return { graph: withNamedInputs(graph, past), thinking: past.thinking, warnings: past.warnings };
}
