import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CadreError, messageOf } from "../../core/errors.js";
import type { Agent, Graph, Organisation, Schedule } from "../../core/organisation.js";
import { checkPlan } from "../../core/plan-check.js";
import { type Saved, type SaveOptions, saveSchema } from "../../core/routine.js";
import type { RunRow } from "../../core/store.js";
import { cronFault, zoneFault } from "../../org/graphs.js";
import { nameSchema } from "../../org/schemas.js";
import { conflict, parsed, wrongCall } from "../create.js";
import { type Engine, rowOf } from "../engine.js";
import { draftOf } from "./draft.js";
import { fileOf } from "./file.js";
import { askingTools, literalsIn, modelStepsIn, overruled } from "./findings.js";

/** The zone is always written, so that the file means the same on another machine. */
async function schedulesOf({ cron, timezone }: SaveOptions): Promise<Schedule[]> {
  if (cron === undefined) {
    if (timezone !== undefined) throw wrongCall('A time zone needs a cron, such as "0 8 * * 1".');
    return [];
  }
  const schedule = {
    cron: cron.trim(),
    timezone: timezone?.trim() || Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const fault = (await cronFault(schedule.cron)) ?? zoneFault(schedule.timezone);
  if (fault) throw wrongCall(fault);
  return [schedule];
}

function checkRun({ id, status, job }: RunRow): void {
  if (status !== "succeeded")
    throw conflict(`Only a run that succeeded can be saved, and ${id} has the status ${status}.`);
  if (job.planOnly)
    throw conflict(`The run ${id} only made a plan. Run the request itself, and save that run.`);
}

/** The files may have changed since the run, and one wrong graph would stop them all from loading. */
function checkFits(organisation: Organisation, graph: Graph): void {
  const agent = organisation.agents[organisation.director] as Agent;
  const [fault] = checkPlan(graph, {
    organisation,
    agent,
    author: "person",
    inputs: Object.keys(graph.inputs),
  });
  if (fault)
    throw conflict(
      `The run does not fit the organisation as it is now. ${fault.message} Run the request again.`,
    );
}

async function write(path: string, text: string, force: boolean, taken: CadreError): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: force ? "w" : "wx" });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST" && existsSync(path)) throw taken;
    throw new CadreError("invalid_files", `The graph cannot be written. ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/** Writes a run that succeeded to `graphs/NAME.yaml`, and loads it. If it throws, nothing was written. */
export async function save(engine: Engine, id: string, given: SaveOptions): Promise<Saved> {
  const { store, company } = engine;
  const options = parsed(saveSchema, given);
  const name = parsed(nameSchema, options.name.trim().replace(/\.ya?ml$/i, ""));
  const schedules = await schedulesOf(options);
  const row = await rowOf(engine, id);
  checkRun(row);
  const { organisation, settings } = company.setup;
  const path = join(settings.dir, "graphs", `${name}.yaml`);
  if (!existsSync(path) && Object.hasOwn(organisation.graphs, name))
    throw conflict(`There is a graph ${name} already, in another place than ${path}. Choose another name.`);

  const draft = await draftOf(engine, row);
  const graph = { ...draft.graph, name, schedules };
  checkFits(organisation, graph);
  const asking = askingTools([settings.permissions, graph.permissions ?? {}], await store.effects(id));
  const warnings = [...draft.warnings, ...overruled(await store.pending(id))];
  if (asking.length > 0) {
    const tools = asking.join(", ");
    warnings.push(
      `Each run will wait for approval of ${tools}. To run unattended, give the graph \`permissions: { allow: [${tools}] }\`.`,
    );
  }
  if (row.job.model)
    warnings.push(`The run used the model ${row.job.model}. In the graph, each agent uses its own.`);

  const taken = conflict(`${path} exists already. Choose another name, or replace it with --force.`);
  await write(path, fileOf(graph, id, asking), options.force === true, taken);
  await company
    .reload()
    .catch((error) => warnings.push(`The files do not load as they are now.\n${messageOf(error)}`));
  return {
    path,
    frozen: literalsIn(graph),
    modelSteps: modelStepsIn(graph.steps, organisation.skills, draft.thinking),
    warnings: [...new Set(warnings)],
  };
}
