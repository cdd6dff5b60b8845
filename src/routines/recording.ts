// What a run did, read back from its records. Steps are made from it, and proven against it.
import { resolve } from "node:path";
import { type Clock, clockOf } from "../core/clock.js";
import type { Failure } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import type { Json, JsonObject } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import type { RunRow, Store } from "../core/store.js";
import { keyOf, keys, type Opening } from "../journal/kinds.js";
import { type Records, readRecords } from "../journal/records.js";
import { type Result, Results, readResult } from "../journal/results.js";
import type { Engine } from "../runs/engine.js";

export interface RecordedCall {
  /** The key of its record, which starts with its scope. */
  key: string;
  agent: string;
  tool: string;
  /** As they were sent; or, where the run kept no more, the start of their JSON. */
  args: JsonObject | string;
  result?: Result;
  files: string[];
  error?: Failure;
  writes: boolean;
}

export interface Recording {
  row: RunRow;
  records: Records;
  results: Results;
  opening: Opening;
  clock: Clock;
  /** In the order in which they began. What an agent remembered is no part of its work. */
  calls: RecordedCall[];
  /** What each agent gave for each of its steps, in order. */
  reports: { agent: string; result: string }[];
  /** What people answered, in order. */
  answers: Json[];
}

/** A run and those that it reruns, oldest first. A rerun keeps a step's records, but not its events or effects. */
async function lineOf(store: Store, row: RunRow): Promise<RunRow[]> {
  const earlier = row.rerunOf === null ? undefined : await store.getRun(row.rerunOf);
  return [...(earlier ? await lineOf(store, earlier) : []), row];
}

async function resultIn(store: Store, line: RunRow[], id: string): Promise<Result> {
  for (const row of line.slice(1).reverse()) {
    if ((await store.result(row.id, id)) !== undefined) return readResult(store, row.id, id);
  }
  return readResult(store, line[0]?.id ?? "", id);
}

function reportsIn(events: RunEvent[]): Recording["reports"] {
  const given = new Set(
    events.flatMap((event) => (event.type === "step.started" && event.kind === "agent" ? event.step : [])),
  );
  return events.flatMap((event) =>
    event.type === "step.finished" && event.status === "succeeded" && event.result && given.has(event.step)
      ? { agent: event.agent, result: event.result }
      : [],
  );
}

export async function recordingOf({ store, company }: Engine, row: RunRow): Promise<Recording> {
  const line = await lineOf(store, row);
  const inLine = async <T>(read: (id: string) => Promise<T[]>) =>
    (await Promise.all(line.map(({ id }) => read(id)))).flat();
  const [records, events, effects, pending] = await Promise.all([
    readRecords(store, row.id),
    inLine((id) => store.events(id)),
    inLine((id) => store.effects(id)),
    inLine((id) => store.pending(id)),
  ]);
  const results = new Results(
    (id) => resultIn(store, line, id),
    () => {},
  );
  const starts = new Map(
    events.flatMap((event, at) =>
      event.type === "tool.started" ? [[event.call, { ...event, order: at }] as const] : [],
    ),
  );
  const sent = new Map(effects.map((effect) => [effect.id, effect]));

  const calls: RecordedCall[] = [];
  for (const { scope, name, value } of records.all(keys.call)) {
    if ((!value.result && !value.error) || value.tool === REMEMBER) continue;
    const key = keyOf(scope, keys.call.tag, name);
    const [start, effect] = [starts.get(key), sent.get(value.effect ?? "")];
    const shown = start?.args ?? "{}";
    calls.push({
      key,
      agent: start?.agent ?? effect?.agent ?? row.agent,
      tool: value.tool,
      args: effect?.args ?? value.args ?? (shown.endsWith("…") ? shown.slice(0, -1) : JSON.parse(shown)),
      result: value.result ? await results.get(value.result) : undefined,
      files: (value.files ?? []).map((file) => resolve(company.setup.settings.dir, file)),
      error: value.error,
      writes: value.effect !== undefined,
    });
  }
  const orderOf = ({ key }: RecordedCall) => starts.get(key)?.order ?? -1;
  const opening = records.get(keys.opening()) as Opening;
  return {
    row,
    records,
    results,
    opening,
    clock: opening.clock ?? clockOf(opening.date),
    calls: calls.sort((a, b) => orderOf(a) - orderOf(b)),
    reports: reportsIn(events),
    answers: pending.flatMap(({ decided }) =>
      decided?.decision.action === "answer" ? [decided.decision.answer] : [],
    ),
  };
}
