import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { conflict, parsed, wrongCall } from "../../core/calls.js";
import { CadreError, messageOf } from "../../core/errors.js";
import type { Agent, Graph, Organisation, Schedule } from "../../core/organisation.js";
import { checkPlan } from "../../core/plan-check.js";
import { type Saved, type SaveOptions, saveSchema } from "../../core/routine.js";
import type { RunRow } from "../../core/store.js";
import { nameSchema } from "../../org/schemas.js";
import { type Engine, rowOf } from "../../runs/engine.js";
import { copyOf } from "../../runs/open-run.js";
import { show } from "../../runs/view.js";
import { derivedValues } from "../doubts.js";
import { evidenceOfRun } from "../evidence.js";
import { recordingOf } from "../recording.js";
import { rehearseNext } from "../rehearse.js";
import { checkedSchedule } from "../schedule.js";
import { compiled } from "./compile.js";
import { defaultsOf, draftOf } from "./draft.js";
import { fileOf } from "./file.js";
import { askingTools, differences, literalsIn, modelStepsIn, overruled, untriedWrites } from "./findings.js";
import { withChosenInputs } from "./inputs.js";

async function schedulesOf({ cron, timezone }: SaveOptions): Promise<Schedule[]> {
  if (cron !== undefined) return [await checkedSchedule(cron, timezone)];
  if (timezone !== undefined) throw wrongCall('A time zone needs a cron, such as "0 8 * * 1".');
  return [];
}

function checkRun({ id, status, job }: RunRow): void {
  if (status !== "succeeded")
    throw conflict(`Only a run that succeeded can be saved, and ${id} has the status ${status}.`);
  if (job.planOnly)
    throw conflict(`The run ${id} only made a plan. Run the request itself, and save that run.`);
  if (job.attachments?.length)
    throw conflict(
      `The run ${id} came with files, which a graph cannot be given. Put them in the organisation's folder, name them in the request, and save that run.`,
    );
  if (job.dryRun) throw conflict(`The run ${id} was a rehearsal. Run the request itself, and save that run.`);
}

/** The files may have changed since the run, and one wrong graph would stop them all from loading. */
function checkFits(organisation: Organisation, graph: Graph): void {
  const agent = organisation.agents[organisation.director] as Agent;
  const [fault] = checkPlan(graph, {
    organisation,
    agent,
    author: "person",
    inputs: Object.keys({ ...graph.inputs, ...graph.with }),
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

  const taken = conflict(`${path} exists already. Choose another name, or replace it with --force.`);
  if (existsSync(path) && !options.force && !options.preview) throw taken;

  const recording = await recordingOf(engine, row);
  const asItWas = await copyOf(engine, row);
  const evidence = evidenceOfRun(recording, asItWas);
  const frozen = await draftOf(recording, asItWas, settings.dir);
  checkFits(organisation, { ...frozen.graph, name, schedules });
  const draft = options.compile
    ? await company.using(() => compiled(company, recording, evidence, name, frozen))
    : frozen;
  // A graph that is saved over itself goes on running as it did.
  const own = row.job.graph === name ? organisation.graphs[name] : undefined;
  const named = withChosenInputs(draft.graph, options.inputs ?? {}, organisation);
  const graph = {
    ...named,
    name,
    schedules,
    ...(own && { triggers: own.triggers }),
    // A new schedule has no inputs of its own, and so needs the run's as defaults.
    ...(own &&
      options.cron === undefined && { schedules: own.schedules, inputs: { ...named.inputs, ...own.inputs } }),
  };
  const asking = askingTools([settings.permissions, graph.permissions ?? {}], await store.effects(id));
  const warnings = [...draft.warnings, ...overruled(await store.pending(id))];
  if (row.job.graph === undefined || draft.graph !== frozen.graph)
    warnings.push(...derivedValues(graph, defaultsOf(graph.inputs), evidence));
  if (row.job.graph !== undefined && !own)
    warnings.unshift(
      `This is a copy of the graph ${row.job.graph}, with the run's inputs and without its schedules.`,
    );
  if (asking.length > 0) {
    const tools = asking.join(", ");
    warnings.push(
      `Each run will wait for approval of ${tools}. To run unattended, give the graph \`permissions: { allow: [${tools}] }\`.`,
    );
  }
  warnings.push(...untriedWrites(graph, evidence), ...differences(recording, graph, organisation));

  const modelSteps = modelStepsIn(graph.steps, organisation, draft.thinking);
  const inputs = defaultsOf(graph.inputs);
  const saved = {
    name,
    path,
    inputs,
    frozen: literalsIn(graph),
    modelSteps,
    warnings: [...new Set(warnings)],
  };
  if (options.preview) return saved;

  await write(path, fileOf(graph, id, asking), options.force === true, taken);
  const fault = await company.reload().catch(messageOf);
  if (fault) saved.warnings.push(`The files do not load as they are now.\n${fault}`);
  const rehearses = options.rehearse === "ifFree" ? modelSteps.length === 0 : options.rehearse;
  if (!rehearses || !Object.hasOwn(company.setup.organisation.graphs, name) || fault) return saved;
  const writes = recording.calls.flatMap(({ tool, args, writes, result }) =>
    writes && result && typeof args === "object" ? { tool, args } : [],
  );
  const first = { text: (await show(engine, id)).text, writes };
  return { ...saved, rehearsal: { ...(await rehearseNext(engine, name)), first } };
}
