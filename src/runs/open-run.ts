import { lightened } from "../core/abridge.js";
import { clockOf } from "../core/clock.js";
import { CadreError } from "../core/errors.js";
import type { EventBody } from "../core/events.js";
import { type Json, shorten } from "../core/json.js";
import type { Organisation } from "../core/organisation.js";
import { calendarOf } from "../core/periods.js";
import type { Permissions } from "../core/permissions.js";
import type { Job } from "../core/run.js";
import type { Lease, RunFilter, RunRow, Store } from "../core/store.js";
import { RunTree } from "../core/tree.js";
import { userOf } from "../core/user.js";
import type { CallerContext, Trace } from "../core/watch.js";
import { Budget } from "../journal/budget.js";
import type { ActiveRun } from "../journal/context.js";
import { restoreFiles } from "../journal/files.js";
import { Inbox } from "../journal/inbox.js";
import { keys, type Opening } from "../journal/kinds.js";
import { Parking } from "../journal/parking.js";
import { Records } from "../journal/records.js";
import { Results, readResult } from "../journal/results.js";
import { pieceRedactor } from "../journal/secrets.js";
import { Writer } from "../journal/writer.js";
import { stillAttached } from "./attachments.js";
import type { Setup } from "./company.js";
import { contextFor } from "./context.js";
import type { Engine } from "./engine.js";
import { clockFor, ownStartOf, SEARCHED_RUNS, startOf, successBefore } from "./previous.js";
import { capturingWrites } from "./rehearsal.js";

export const HISTORY_RUNS = 20;
export const HISTORY_CHARS = 4000;

export async function copyOf({ store, company }: Engine, row: RunRow): Promise<Organisation> {
  if (row.copy === company.setup.copy.hash) return company.setup.organisation;
  const json = await store.getCopy(row.copy);
  if (json === undefined)
    throw new CadreError("store_failed", `The store has lost the files of the run ${row.id}.`);
  return JSON.parse(json) as Organisation;
}

/** Today's rules of the organisation and of the run's graph. A deleted graph keeps the rules in the run's copy. */
export function permissionsOf({ company }: Engine, job: Job, copy: Organisation): Permissions[] {
  const { settings, organisation } = company.setup;
  const graph =
    job.graph === undefined ? undefined : (organisation.graphs[job.graph] ?? copy.graphs[job.graph]);
  return [settings.permissions, graph?.permissions ?? {}];
}

/** Among the last `limit` runs that fit `filter`, those that did real work for the same user as this one. */
async function usersRuns(
  { store, job, settings: { userKey } }: ActiveRun,
  filter: RunFilter,
): Promise<RunRow[]> {
  const user = userOf(job.context, userKey);
  return (await store.listRuns(filter)).filter(
    (row) => !row.job.dryRun && userOf(row.job.context, userKey) === user,
  );
}

/** An earlier success, with its output as a result of this run. */
async function asPrevious(
  { store, results }: ActiveRun,
  last: RunRow | undefined,
): Promise<Opening["previous"]> {
  if (!last) return undefined;
  const { output = null, text = "" } = last.output ? await readResult(store, last.id, last.output) : {};
  return { result: results.keep(output, text).id, startedAt: await startOf(store, last) };
}

async function previousOf(run: ActiveRun, graph: string): Promise<Opening["previous"]> {
  const { graphs, skills } = run.organisation;
  const reads = JSON.stringify([graphs[graph], Object.values(skills).map(({ plan }) => plan)]).includes(
    "previous",
  );
  if (!reads) return undefined;
  const successes = await usersRuns(run, { graph, status: "succeeded", limit: SEARCHED_RUNS });
  // A graph that another one calls has none of this run's inputs, and so goes by the time alone.
  return asPrevious(
    run,
    await successBefore(run, successes, graph === run.job.graph ? graphs[graph] : undefined),
  );
}

async function openingOf(run: ActiveRun): Promise<Opening> {
  const { store, job, id } = run;
  const { graph, thread } = job;
  const clock = clockFor(run);
  const { date } = clock;
  const textOf = async (row: RunRow) =>
    row.error
      ? `That failed: ${row.error.message}`
      : row.output
        ? (await readResult(store, row.id, row.output)).text
        : `That is ${row.status}.`;
  const limit = run.settings.userKey === undefined ? HISTORY_RUNS : SEARCHED_RUNS;
  // A plan is carried out on the conversation that it was made from, and then gives way to the run that did so.
  const before = job.plan ?? id;
  const found = thread === undefined ? [] : await usersRuns(run, { thread, before, limit });
  const earlier = found
    .filter((row) => !found.some((other) => other.job.plan === row.id))
    .slice(0, HISTORY_RUNS);
  const exchanges =
    job.history?.slice(-HISTORY_RUNS) ??
    (await Promise.all(
      earlier.toReversed().map(async (row) => ({
        request:
          row.job.request ??
          (row.job.graph ? `Run the graph ${row.job.graph}.` : `Use the skill ${row.job.skill}.`),
        answer: await textOf(row),
      })),
    ));
  const history = exchanges.map(({ request, answer }) => ({
    request: shorten(request, HISTORY_CHARS),
    answer: shorten(answer, HISTORY_CHARS),
  }));
  const answered = earlier.find((row) => row.status === "succeeded" && !row.job.planOnly);
  const previous =
    (graph !== undefined && (await previousOf(run, graph))) || (await asPrevious(run, answered));
  return {
    date,
    clock,
    startedAt: ownStartOf(run),
    history,
    previous,
    attached: stillAttached(job, earlier),
  };
}

/**
 * Writes a finish event for each step and call that was under way when the last process died. They get the time of
 * that process's last event, so that the time since does not count as work.
 */
export async function closeOpenStarts(
  store: Store,
  writer: Writer,
  { id, agent, usage }: RunRow,
): Promise<void> {
  const tree = new RunTree();
  const events = await store.events(id);
  for (const event of events) tree.add(event);
  const time = events.at(-1)?.at;
  const status = "interrupted";
  for (const node of [...tree.nodes.values()].filter((each) => each.status === "running").reverse()) {
    const calls: Partial<Record<string, EventBody>> = {
      "model call": { type: "model.finished", call: node.id, status },
      "tool call": { type: "tool.finished", call: node.id, tool: node.label, status },
    };
    const call = calls[node.kind];
    writer.emit(
      { step: call ? (node.parent?.id ?? "") : node.id, agent: node.agent, time },
      call ?? { type: "step.finished", status },
    );
  }
  writer.emit({ step: "", agent, time }, { type: "run.finished", status: "queued", usage });
}

/** Reads a run into memory, under its lease. */
export async function openRun(
  engine: Engine,
  setup: Setup,
  row: RunRow,
  lease: Lease,
  {
    trace,
    hostContext,
    unattended = false,
  }: { trace: Trace; unattended?: boolean; hostContext?: CallerContext },
  onBroken: (error: unknown) => void,
): Promise<ActiveRun> {
  const { store } = engine;
  const { id, job, createdAt } = row;
  const fresh = row.seq === 0 && row.rerunOf === null && job.plan === undefined;
  const [organisation, stored, effects, pending] = await Promise.all([
    copyOf(engine, row),
    fresh ? new Map<string, Json>() : store.records(id),
    fresh ? [] : store.effects(id, lightened),
    fresh ? [] : store.pending(id),
  ]);
  const graph =
    job.graph === undefined
      ? undefined
      : (setup.organisation.graphs[job.graph] ?? organisation.graphs[job.graph]);
  const records = new Records(stored, (key, value) => writer.draft.records.push([key, value]));
  // Each call by a script counts as a step.
  const steps = [
    ...records.all(keys.outcome).map(({ scope }) => scope),
    ...records.all(keys.scriptCall).map(({ scope, name }) => keys.scriptCall(scope, name)),
  ];
  const budget = new Budget({ ...setup.settings.limits, ...graph?.limits, ...job.limits }, { ...row, steps });
  const writer: Writer = new Writer(store, lease, row.seq, {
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
    rulesOf: (name) =>
      (engine.company.setup.organisation.graphs[name] ?? organisation.graphs[name])?.permissions ?? {},
    previousOf: (name) => previousOf(run, name),
    constants: {},
    store,
    models: setup.models,
    tools: job.dryRun ? capturingWrites(setup.tools, organisation) : setup.tools,
    redact: setup.redact,
    writer,
    records,
    results: new Results(
      // One that has been let go of may not be stored yet.
      (result) => writer.flush().then(() => readResult(store, id, result)),
      (result, json) => writer.draft.results.push([result, json]),
    ),
    effects: new Map(effects.map((effect) => [effect.id, effect])),
    inbox: new Inbox(store, writer, row, pending),
    budget,
    accounts: engine.accounts,
    parking: new Parking(unattended, records.get(keys.summary())?.parked),
    get context() {
      return contextFor(setup, job.context, hostContext);
    },
    trace,
    draftAnswer: () => engine.answers.get(id)?.draft(pieceRedactor(setup.secrets)),
  };
  if (row.status === "running") await closeOpenStarts(store, writer, row);
  writer.emit({ step: "", agent: row.agent }, { type: "run.started", resumed: row.seq > 0 });
  const {
    date,
    clock = clockOf(date, job.slot?.timezone),
    previous,
  } = records.get(keys.opening()) ?? records.put(keys.opening(), await openingOf(run));
  const output = previous ? (await run.results.get(previous.result)).output : null;
  run.constants = {
    run: { id, ...clock, ...calendarOf(clock.date) },
    previous: { output, startedAt: previous?.startedAt ?? null },
  };
  await restoreFiles(run);
  return run;
}
