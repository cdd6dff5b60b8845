import { type Failure, isCadreError } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import { toolName } from "../core/permissions.js";
import { expand } from "../core/references.js";
import type { RunRow, Store } from "../core/store.js";
import { type BriefRecord, briefKey, type Deed, deedKey, type Outcome } from "../journal/records.js";
import { type Result, Results, readResult } from "../journal/results.js";
import { wrongCall } from "../runs/create.js";
import type { Engine } from "../runs/engine.js";
import type { Opening } from "../runs/open-run.js";
import { pathOf } from "../runs/summary.js";
import type { Sequel } from "../units/employee/turns.js";
import type { Said } from "../units/model-call.js";

export interface RecordedCall {
  tool: string;
  /** As they were sent; or, where the run kept no more, the start of their JSON. */
  args: JsonObject | string;
  result?: Result;
  error?: Failure;
  writes: boolean;
  /** For a call that the loop itself made: its turn, its arguments as typed, and its result's handle. */
  own?: { turn: number; typed: JsonObject; handle?: string };
}

/** One employee's work on one brief, as the run recorded it. */
export interface Trace {
  row: RunRow;
  date: string;
  agent: string;
  task: string;
  inputs: JsonObject;
  /** The skill that it was told to use, or else the last that it chose. */
  skill?: string;
  calls: RecordedCall[];
  /** The last reply as typed, if it called no tool. */
  answer?: string;
  error?: Failure;
  textOf(value: Json): string;
}

type Records = Map<string, Json>;

interface Work extends BriefRecord {
  scope: string;
  step: string;
  outcome?: Outcome;
}

function* turnsOf(
  records: Records,
  scope: string,
): Generator<{ turn: number; said: Said } & Partial<Sequel>> {
  for (let turn = 1; records.has(`${scope}!model:think${turn}`); turn++) {
    const said = records.get(`${scope}!model:think${turn}`) as unknown as Said;
    yield { turn, said, ...(records.get(`${scope}!turn:${turn}`) as Partial<Sequel>) };
  }
}

/** The last attempt at each step that has its brief on record. */
function worksIn(records: Records): Work[] {
  return [...records].flatMap(([key, value]) => {
    const [scope = ""] = key.split("!", 1);
    const step = scope.slice(0, scope.lastIndexOf("/"));
    if (key !== briefKey(scope) || records.has(`${scope}!retried`)) return [];
    const brief = value as unknown as BriefRecord;
    const opened = [...turnsOf(records, scope)]
      .flatMap(({ seen = [] }) => seen)
      .findLast((seen) => seen.skill);
    const outcome = records.get(step) as Outcome | undefined;
    return { ...brief, skill: brief.skill ?? opened?.skill, scope, step: pathOf(scope), outcome };
  });
}

function choose(row: RunRow, records: Records, from: string | undefined): Work {
  const succeeded = row.status === "succeeded";
  const calling = new Set([...records.keys()].flatMap((key) => /^(.*)!call:/.exec(key)?.[1] ?? []));
  const works = worksIn(records).filter(({ outcome, scope, skill }) =>
    succeeded ? outcome?.status === "succeeded" && calling.has(scope) : outcome?.status === "failed" && skill,
  );
  const wanted = works.filter(({ step, agent }) => from === undefined || from === step || from === agent);
  // The items of a forEach, and the tries of a replanned step, are the same work.
  const kind = ({ agent, step, skill }: Work) =>
    `${agent} ${succeeded ? step.replace(/\[\d+\]/g, "") : skill}`;
  const [first] = wanted;
  if (first && wanted.every((work) => kind(work) === kind(first))) return first;
  if (works.length === 0) {
    throw wrongCall(
      succeeded
        ? `No employee called a tool from its loop in the run ${row.id}, so there is nothing to learn. To repeat the run, use \`cadre save\`.`
        : `No skill's instructions or steps failed in the run ${row.id}, so there is none to change.`,
    );
  }
  const choices = works.slice(0, 20).map(({ step, agent }) => `  --from ${step || agent}  (${agent})`);
  throw wrongCall(`Say which step of the run ${row.id} to learn from:\n${choices.join("\n")}`);
}

/** The arguments of a loop's call with their handles filled in, or undefined if one led nowhere. */
function filled(typed: JsonObject, scope: JsonObject, results: Results): JsonObject | undefined {
  try {
    return expand(typed, scope, "model", results.textOf) as JsonObject;
  } catch (error) {
    if (isCadreError(error)) return undefined;
    throw error;
  }
}

/** A rerun keeps a step's records, but the inputs that they name may be stored only with an earlier run. */
async function inheritedResult(store: Store, row: RunRow, id: string): Promise<Result> {
  const elsewhere = row.rerunOf !== null && (await store.result(row.id, id)) === undefined;
  const earlier = elsewhere ? await store.getRun(row.rerunOf ?? "") : undefined;
  return earlier ? inheritedResult(store, earlier, id) : readResult(store, row.id, id);
}

/** Reads the work to learn from: a loop that succeeded or, of a failed run, a skill that failed. */
export async function traceOf({ store }: Engine, row: RunRow, from?: string): Promise<Trace> {
  const [records, events] = await Promise.all([store.records(row.id), store.events(row.id)]);
  const { scope, agent, task, skill, outcome, inputs: inputIds } = choose(row, records, from);
  const { date } = records.get("!opening") as unknown as Opening;
  const results = new Results(
    (id) => inheritedResult(store, row, id),
    () => {},
  );
  const inputs: JsonObject = {};
  for (const [name, id] of Object.entries(inputIds)) inputs[name] = (await results.get(id)).output;

  const calls: RecordedCall[] = [];
  async function add(key: string, call: Pick<RecordedCall, "tool" | "args" | "own">): Promise<void> {
    const deed = records.get(key) as Deed | undefined;
    if (!deed?.result && !deed?.error) return;
    const result = deed.result ? await results.get(deed.result) : undefined;
    if (call.tool !== REMEMBER) calls.push({ ...call, result, error: deed.error, writes: !!deed.effect });
  }

  const handles: JsonObject = {};
  const readable = { run: { id: row.id, date }, inputs, results: handles };
  const turns = [...turnsOf(records, scope)];
  for (const { turn, said, seen = [] } of turns) {
    for (const [index, { name, args: typed }] of said.toolCalls.entries()) {
      const args = typeof typed === "string" ? typed : (filled(typed, readable, results) ?? typed);
      const result = seen[index]?.error ? undefined : seen[index]?.result;
      const handle = result && `r${Object.keys(handles).length + 1}`;
      if (result && handle) handles[handle] = (await results.get(result)).output;
      const own = typeof typed === "string" ? undefined : { turn, typed, handle };
      await add(deedKey(scope, `${turn}.${index}`), { tool: toolName(name), args, own });
    }
  }
  const inSteps = events.flatMap((event) =>
    event.type === "tool.started" && event.call.startsWith(`${scope}/`) ? [[event.call, event] as const] : [],
  );
  for (const [key, { tool, args }] of new Map(inSteps)) {
    await add(key, { tool, args: args.endsWith("…") ? args.slice(0, -1) : JSON.parse(args) });
  }

  const last = turns.at(-1)?.said;
  const answer = last?.toolCalls.length === 0 ? last.text.trim() : undefined;
  return {
    row,
    date,
    agent,
    task,
    inputs,
    skill,
    calls,
    answer,
    error: outcome?.error,
    textOf: results.textOf,
  };
}
