import type { JsonObject } from "../../core/json.js";
import type { Agent, Graph, Inputs, Organisation } from "../../core/organisation.js";
import { STEP_ID } from "../../core/plan.js";
import type { RunRow } from "../../core/store.js";
import { Records, ROOT_SCOPE } from "../../journal/records.js";
import { Results, readResult } from "../../journal/results.js";
import { wrongCall } from "../create.js";
import type { Engine } from "../engine.js";
import { copyOf, type Opening } from "../open-run.js";
import { freezeWork, type Past } from "./freeze.js";
import { shortened } from "./shorten.js";
import { inputHandle } from "./sight.js";
import { escaped } from "./wording.js";

/** A run as a graph, before it has a name or a schedule. */
export interface Draft extends Pick<Past, "thinking" | "warnings"> {
  graph: Omit<Graph, "name" | "schedules">;
}

/** How a graph's step names this agent. */
function pathTo(organisation: Organisation, name: string): string {
  const lead = Object.values(organisation.agents).find(({ team }) => team.includes(name));
  return !lead || lead.name === organisation.director ? name : `${pathTo(organisation, lead.name)}/${name}`;
}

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
  const { name: _name, schedules: _schedules, ...graph } = graphs[name] as Graph;
  const scripts = Object.values(skills).filter(({ entry }) => entry && usage.modelCalls > 0);
  return {
    graph: { ...graph, inputs: withDefaults(job.inputs ?? {}, graph.inputs) },
    thinking: new Set(scripts.map((skill) => skill.name)),
    warnings: [`This is a copy of the graph ${name}, with the run's inputs and without its schedules.`],
  };
}

export async function draftOf(engine: Engine, row: RunRow): Promise<Draft> {
  const { store } = engine;
  const { id, job } = row;
  const organisation = await copyOf(engine, row);
  if (job.graph !== undefined) return copyOfGraph(row, organisation, job.graph);

  const { request = "", skill, limits } = job;
  const records = new Records(await store.records(id), () => {});
  const { date, history, previous } = records.get("!opening") as Opening;
  const results = new Results(
    (result) => readResult(store, id, result),
    () => {},
  );
  const past: Past = {
    organisation,
    records,
    dir: engine.company.setup.settings.dir,
    results,
    request,
    run: { id, date },
    thinking: new Set(),
    warnings: [],
  };
  if (history.length > 0)
    past.warnings.push("The run was part of a conversation, which the graph will not see.");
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

  // Every brief held the user's request. In a graph, an input is what reaches each task.
  const needsRequest = frozen && request && (past.thinking.size > 0 || hasTask(plan.steps));
  const context = {
    request: { type: "string", description: "Context for each task.", default: request },
  } as const;
  return {
    graph: {
      description: request || (organisation.skills[skill ?? ""]?.description ?? ""),
      inputs: { ...(needsRequest && context), ...withDefaults(values) },
      limits,
      ...plan,
    },
    thinking: past.thinking,
    warnings: past.warnings,
  };
}

const hasTask = (steps: Graph["steps"]): boolean =>
  Object.values(steps).some((step) =>
    step.steps ? hasTask(step.steps) : step.task !== undefined && !step.skill,
  );
