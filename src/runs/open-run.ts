import { CadreError } from "../core/errors.js";
import type { EventBody } from "../core/events.js";
import { type Json, shorten } from "../core/json.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import type { Organisation } from "../core/organisation.js";
import type { Permissions } from "../core/permissions.js";
import type { Job } from "../core/run.js";
import type { Lease, RunRow } from "../core/store.js";
import { RunTree } from "../core/tree.js";
import { Budget } from "../journal/budget.js";
import { restoreFiles } from "../journal/files.js";
import { Inbox } from "../journal/inbox.js";
import type { ActiveRun } from "../journal/place.js";
import { Records } from "../journal/records.js";
import { Results, readResult } from "../journal/results.js";
import { Writer } from "../journal/writer.js";
import type { Exchange } from "../units/prompts.js";
import type { Setup } from "./company.js";
import type { Engine } from "./engine.js";

export const HISTORY_RUNS = 20;
export const HISTORY_CHARS = 4000;

/** What a run learns of earlier runs as it begins. Recorded, so that it reads the same after a restart. */
export interface Opening {
  date: string;
  history: Exchange[];
  /** The last success of its graph or thread, with the output as a result of this run. */
  previous?: { result: string; startedAt: string };
}

export async function copyOf({ store, company }: Engine, row: RunRow): Promise<Organisation> {
  if (row.copy === company.setup.copy.hash) return company.setup.organisation;
  const json = await store.getCopy(row.copy);
  if (json === undefined)
    throw new CadreError("store_failed", `The store has lost the files of the run ${row.id}.`);
  return JSON.parse(json) as Organisation;
}

/** The organisation's rules as they are today, then the graph's: today's too, while it exists. */
export function permissionsOf({ company }: Engine, job: Job, copy: Organisation): Permissions[] {
  const { settings, organisation } = company.setup;
  const graph =
    job.graph === undefined ? undefined : (organisation.graphs[job.graph] ?? copy.graphs[job.graph]);
  return [settings.permissions, graph?.permissions ?? {}];
}

async function openingOf(run: ActiveRun): Promise<Opening> {
  const { store, job, id, organisation } = run;
  const { graph, thread, slot } = job;
  const date = new Date(slot?.at ?? run.createdAt).toLocaleDateString("sv-SE", { timeZone: slot?.timezone });
  const textOf = async (row: RunRow) =>
    row.error
      ? `That failed: ${row.error.message}`
      : row.output
        ? (await readResult(store, row.id, row.output)).text
        : `That is ${row.status}.`;
  const earlier =
    thread === undefined ? [] : await store.listRuns({ thread, before: id, limit: HISTORY_RUNS });
  const exchanges =
    job.history?.slice(-HISTORY_RUNS) ??
    (await Promise.all(
      earlier.toReversed().map(async (row) => ({
        request: row.job.request ?? `Run the graph ${row.job.graph}.`,
        answer: await textOf(row),
      })),
    ));
  const history = exchanges.map(({ request, answer }) => ({
    request: shorten(request, HISTORY_CHARS),
    answer: shorten(answer, HISTORY_CHARS),
  }));
  const reads =
    graph !== undefined &&
    JSON.stringify([
      organisation.graphs[graph],
      Object.values(organisation.skills).map(({ plan }) => plan),
    ]).includes("previous");
  const candidates = reads
    ? await store.listRuns({ graph, status: "succeeded", limit: HISTORY_RUNS })
    : earlier;
  const last = candidates.find((row) => row.status === "succeeded" && !row.job.planOnly);
  if (!last) return { date, history };
  const { output = null, text = "" } = last.output ? await readResult(store, last.id, last.output) : {};
  return {
    date,
    history,
    previous: {
      result: run.results.keep(output, text).id,
      startedAt: new Date(last.createdAt).toISOString(),
    },
  };
}

/** Gives each start that a dead process left open its finish. */
async function closeOpenStarts({ store, id, writer, budget }: ActiveRun, agent: string): Promise<void> {
  const tree = new RunTree();
  for (const event of await store.events(id)) tree.add(event);
  const status = "interrupted";
  for (const node of [...tree.nodes.values()].filter((each) => each.status === "running").reverse()) {
    const calls: Partial<Record<string, EventBody>> = {
      "model call": { type: "model.finished", call: node.id, status },
      "tool call": { type: "tool.finished", call: node.id, tool: node.label, status },
    };
    const call = calls[node.kind];
    writer.emit(
      { step: call ? (node.parent?.id ?? "") : node.id, agent: node.agent },
      call ?? { type: "step.finished", status },
    );
  }
  writer.emit({ step: "", agent }, { type: "run.finished", status: "queued", usage: { ...budget.usage } });
}

/** Reads a run into memory, under its lease. */
export async function openRun(
  engine: Engine,
  setup: Setup,
  row: RunRow,
  lease: Lease,
  onBroken: (error: unknown) => void,
): Promise<ActiveRun> {
  const { store } = engine;
  const { id, job, createdAt } = row;
  const fresh = row.seq === 0 && row.rerunOf === null;
  const [organisation, stored, effects, pending] = await Promise.all([
    copyOf(engine, row),
    fresh ? new Map<string, Json>() : store.records(id),
    fresh ? [] : store.effects(id),
    fresh ? [] : store.pending(id),
  ]);
  const graph =
    job.graph === undefined
      ? undefined
      : (setup.organisation.graphs[job.graph] ?? organisation.graphs[job.graph]);
  // Each call by a script counts as a step.
  const steps = [...stored.keys()].filter((key) => !key.includes("!") || /!script:\d+$/.test(key));
  const budget = new Budget(
    { ...DEFAULT_LIMITS, ...setup.settings.limits, ...graph?.limits, ...job.limits },
    { ...row, steps },
  );
  const writer = new Writer(store, lease, row.seq, {
    state: () => ({
      status: "running",
      usage: { ...budget.usage },
      activeMs: budget.activeMs,
      job,
      error: null,
      wakeAt: null,
      finishedAt: null,
    }),
    onEvent: (event) => engine.listeners.forEach((listener) => void listener(event)),
    onBroken,
  });
  const run: ActiveRun = {
    id,
    job,
    createdAt,
    organisation,
    settings: setup.settings,
    get permissions() {
      return permissionsOf(engine, job, organisation);
    },
    constants: {},
    store,
    models: setup.models,
    tools: setup.tools,
    redact: setup.redact,
    writer,
    records: new Records(stored, (key, value) => writer.draft.records.push([key, value])),
    results: new Results(
      (result) => readResult(store, id, result),
      (result, json) => writer.draft.results.push([result, json]),
    ),
    effects: new Map(effects.map((effect) => [effect.id, effect])),
    inbox: new Inbox(store, writer, row, pending),
    budget,
  };
  if (row.status === "running") await closeOpenStarts(run, row.agent);
  writer.emit({ step: "", agent: row.agent }, { type: "run.started", resumed: row.seq > 0 });
  const { date, previous } =
    run.records.get<Opening>("!opening") ?? run.records.put("!opening", await openingOf(run));
  const output = previous ? (await run.results.get(previous.result)).output : null;
  run.constants = { run: { id, date }, previous: { output, startedAt: previous?.startedAt ?? null } };
  await restoreFiles(run);
  return run;
}
