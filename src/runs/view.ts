import type { Failure } from "../core/errors.js";
import { hashValue } from "../core/json.js";
import { deliverySchema, hasEnded, NOTICES, type Pending, type Run, type RunSummary } from "../core/run.js";
import type { PendingRow, RunRow } from "../core/store.js";
import { openablePaths } from "../journal/files.js";
import { readResult } from "../journal/results.js";
import { type Engine, rowOf } from "./engine.js";
import { SUMMARY, type Summary } from "./summary.js";

const iso = (time: number | null) => (time === null ? undefined : new Date(time).toISOString());

const withoutUndefined = <T extends object>(value: T): T =>
  Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;

/** A reader that shows only the message still learns where the run failed. */
const located = (error: Failure): Failure =>
  error.step ? { ...error, message: `In step ${error.step}: ${error.message}` } : error;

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
    ...times,
    error: row.error ? located(row.error) : undefined,
    usage,
  });
}

const inOrder = new Intl.Collator("en", { numeric: true });

/** The undecided items. The approvals of one forEach are one item, whose id stands for exactly those rows. */
export function pendingOf(row: RunRow, rows: readonly PendingRow[], summary?: Summary): Pending[] {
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
    const items = group.map(({ id, step, args = {} }) => ({ id, step, args }));
    const id = `${first.id}-${hashValue(
      items.map((item) => item.id),
      6,
    )}`;
    return withoutUndefined({ ...first, id, step: first.step.replace(/\[.*/, ""), items });
  });
}

async function noticesOf({ store, company }: Engine, { id, job }: RunRow): Promise<Pick<Run, "notices">> {
  const { settings, organisation } = company.setup;
  if (!settings.notify && !organisation.graphs[job.graph ?? ""]?.notify) return {};
  const found = await store.documents.list(NOTICES, { prefix: `${id}/` });
  return { notices: found.map(([, delivery]) => deliverySchema.parse(delivery)) };
}

export async function show(engine: Engine, id: string): Promise<Run> {
  const { store, company } = engine;
  const row = await rowOf(engine, id);
  const [records, pending, effects] = await Promise.all([
    store.records(id, SUMMARY),
    store.pending(id),
    store.effects(id),
  ]);
  const summary = records.get(SUMMARY) as Summary | undefined;
  const { output = null, text = "" } = row.output ? await readResult(store, id, row.output) : {};
  const results = (summary?.results ?? []).map(async ({ step, result }) => {
    const { id: _id, ...read } = await readResult(store, id, result);
    return { step, ...read };
  });
  const files = summary?.files ?? [];
  return {
    ...summaryOf(row),
    inputs: row.job.inputs ?? {},
    output,
    text,
    results: await Promise.all(results),
    pending: pendingOf(row, pending, summary),
    decisions: pending.flatMap(({ id, step, decided }) =>
      decided
        ? {
            id,
            step,
            action: decided.decision.action,
            by: decided.by,
            at: new Date(decided.at).toISOString(),
          }
        : [],
    ),
    effects: effects.map(({ id, step, agent, tool, args, status }) => ({
      id,
      step,
      agent,
      tool,
      args,
      status,
    })),
    files: await openablePaths(store, id, company.setup.settings.dir, files),
    warnings: summary?.warnings ?? [],
    ...(await noticesOf(engine, row)),
  };
}
