import { lightened } from "../core/abridge.js";
import type { Failure } from "../core/errors.js";
import { asText, hashValue, type Json, shorten } from "../core/json.js";
import { inOrder } from "../core/order.js";
import { deliverySchema, hasEnded, NOTICES, type Pending, type Run, type RunSummary } from "../core/run.js";
import { type EffectRow, isClaimed, type PendingRow, type RunRow, type Store } from "../core/store.js";
import { onlySavesMail } from "../effects/mail.js";
import { openablePaths } from "../journal/files.js";
import { keys, type Summary } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import { MOST_SHOWN, readResult } from "../journal/results.js";
import { openCopy } from "../journal/versions.js";
import { type Engine, rowOf } from "./engine.js";

const LISTED_INPUT_CHARS = 200;

const iso = (time: number | null) => (time === null ? undefined : new Date(time).toISOString());

const withoutUndefined = <T extends object>(value: T): T =>
  Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;

/** Puts the step into the message, for a program that shows nothing but the message. */
const located = (error: Failure): Failure =>
  error.step ? { ...error, message: `In step ${error.step}: ${error.message}` } : error;

function inBrief(value: Json): Json {
  const text = asText(value);
  return text.length > LISTED_INPUT_CHARS ? shorten(text, LISTED_INPUT_CHARS) : value;
}

export function summaryOf(row: RunRow): RunSummary {
  const { id, status, agent, usage, job } = row;
  const times = {
    createdAt: new Date(row.createdAt).toISOString(),
    finishedAt: iso(row.finishedAt),
    wakeAt: iso(row.wakeAt),
  };
  const { request, graph, thread } = job;
  return withoutUndefined({
    id,
    status,
    request,
    graph,
    agent,
    thread,
    rerunOf: row.rerunOf ?? undefined,
    dryRun: job.dryRun || undefined,
    planOnly: job.planOnly || undefined,
    plan: job.plan,
    attachments: job.attachments?.map(({ name }) => name),
    inputs:
      job.inputs &&
      Object.fromEntries(Object.entries(job.inputs).map(([name, value]) => [name, inBrief(value)])),
    ...times,
    error: row.error ? located(row.error) : undefined,
    usage,
  });
}

/** The undecided items. The approvals of one forEach are one item, whose id stands for exactly those rows. */
export function pendingOf(
  row: Pick<RunRow, "status">,
  rows: readonly PendingRow[],
  summary?: Summary,
): Pending[] {
  if (hasEnded(row.status)) return [];
  const awaited = summary && row.status !== "running" ? new Set(summary.awaited) : undefined;
  const groups = new Map<string, PendingRow[]>();
  for (const item of rows.filter(({ id, decided }) => !decided && (awaited?.has(id) ?? true))) {
    const key = item.batch ?? item.id;
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      ?.push(item);
  }
  return [...groups.values()].map((group) => {
    const [{ runId: _run, batch: _batch, ...first }] = group.sort((a, b) =>
      inOrder.compare(a.step, b.step),
    ) as [PendingRow];
    if (group.length === 1) return withoutUndefined(first);
    const items = group.map(({ id, step, args = {}, files }) => ({
      id,
      step,
      args,
      ...(files && { files }),
    }));
    const id = `${first.id}-${hashValue(
      items.map((item) => item.id),
      6,
    )}`;
    return withoutUndefined({ ...first, id, step: first.step.replace(/\[.*/, ""), items });
  });
}

/** Gives each file of an undecided approval the path at which this machine can open its copy, and says if a mail would only be saved. */
export async function asShownHere(
  { store, company }: Engine,
  row: Pick<RunRow, "id" | "status">,
  items: PendingRow[],
): Promise<PendingRow[]> {
  const opened: PendingRow[] = [];
  for (const { files = [], ...stored } of items) {
    const outbox = stored.kind === "approval" && onlySavesMail(company.setup.settings, stored.tool);
    const item = outbox ? { ...stored, outbox } : stored;
    const here = (item.decided || hasEnded(row.status) ? [] : files).map(async (file) =>
      withoutUndefined({ ...file, copy: await openCopy(store, row.id, company.setup.settings.dir, file) }),
    );
    opened.push(here.length > 0 ? { ...item, files: await Promise.all(here) } : item);
  }
  return opened;
}

/** A run's `pending`, without the rest of what `show` reads. */
export async function openItems(engine: Engine, row: RunRow, rows?: PendingRow[]): Promise<Pending[]> {
  const { store } = engine;
  const records = await readRecords(store, row.id, keys.summary);
  return pendingOf(
    row,
    await asShownHere(engine, row, rows ?? (await store.pending(row.id))),
    records.get(keys.summary()),
  );
}

async function noticesOf({ store, company }: Engine, { id, job }: RunRow): Promise<Pick<Run, "notices">> {
  const { settings, organisation } = company.setup;
  const anybody = Object.keys(settings.people).length > 0;
  if (!anybody && !settings.notify && !organisation.graphs[job.graph ?? ""]?.notify) return {};
  const found = await store.documents.list(NOTICES, { prefix: `${id}/` });
  return { notices: found.map(([, delivery]) => deliverySchema.parse(delivery)) };
}

const outcomeOf = (summary?: Summary): Pick<Run, "outcome" | "reason"> =>
  summary?.notNeeded === undefined
    ? { outcome: "done" }
    : { outcome: "not_needed", reason: summary.notNeeded };

/** The decision on an item, if there is one. */
export function decisionOf({ id, step, question, decided }: PendingRow): Run["decisions"] {
  if (!decided) return [];
  const { decision, by, at } = decided;
  const said = {
    ...(decision.action === "approve" && decision.args && { edited: true }),
    ...(decision.action === "reject" && { note: decision.reason }),
    ...(decision.action === "revise" && { note: decision.feedback }),
    ...(decision.action === "answer" && { answer: decision.answer }),
    ...(decision.action === "settle" && { outcome: decision.outcome }),
  };
  const signed = { by, claimed: isClaimed(decided), at: new Date(at).toISOString() };
  return [withoutUndefined({ id, step, action: decision.action, ...signed, question, ...said })];
}

/** A run's effects, with their arguments whole for as long as they fit in memory together. */
function effectsToShow(store: Store, id: string): Promise<EffectRow[]> {
  let room = MOST_SHOWN;
  return store.effects(id, (large) => {
    room -= JSON.stringify(large.args).length;
    return room < 0 ? lightened(large) : large;
  });
}

export async function show(engine: Engine, id: string): Promise<Run> {
  const { store, company } = engine;
  const row = await rowOf(engine, id);
  const [records, pending, effects] = await Promise.all([
    readRecords(store, id, keys.summary),
    store.pending(id),
    effectsToShow(store, id),
  ]);
  const summary = records.get(keys.summary());
  const { output = null, text = "" } = row.output ? await readResult(store, id, row.output) : {};
  const results = await Promise.all(
    (summary?.results ?? []).map(async ({ step, result }) => {
      const { output, text } = await readResult(store, id, result);
      return { step, output, text };
    }),
  );
  const made = effects.map(({ id, step, agent, tool, args, status }) => ({
    id,
    step,
    agent,
    tool,
    args,
    status,
  }));
  const files = row.job.dryRun ? [] : (summary?.files ?? []);
  const waits = row.status === "waiting" ? await store.signals.standing(id) : [];
  return {
    ...summaryOf(row),
    ...(row.status === "succeeded" && outcomeOf(summary)),
    ...(row.status === "waiting" && summary?.parked && { parked: summary.parked }),
    inputs: row.job.inputs ?? {},
    output,
    text,
    results,
    pending: pendingOf(row, await asShownHere(engine, row, pending), summary),
    ...(waits.length > 0 && { waits: waits.map(({ id: _, ...wait }) => wait) }),
    decisions: pending.flatMap(decisionOf),
    effects: row.job.dryRun ? [] : made,
    ...(row.job.dryRun && { wouldSend: made.map(({ status: _status, ...call }) => call) }),
    ...(summary?.unrecorded && { unrecorded: true }),
    files: await openablePaths(store, id, company.setup.settings.dir, files),
    warnings: summary?.warnings ?? [],
    ...(await noticesOf(engine, row)),
  };
}
