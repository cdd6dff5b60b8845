import { wrongCall } from "../../core/calls.js";
import { type Failure, isCadreError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { toolName } from "../../core/permissions.js";
import { expand } from "../../core/references.js";
import type { RunRow } from "../../core/store.js";
import { type BriefRecord, type Key, keys, type Outcome, type RecordedReply } from "../../journal/kinds.js";
import type { Records } from "../../journal/records.js";
import type { Results } from "../../journal/results.js";
import { pathOf } from "../../journal/scope.js";
import type { Engine } from "../../runs/engine.js";
import type { TurnResult } from "../../units/employee/turns.js";
import { type RecordedCall, type Recording, recordingOf } from "../recording.js";

export interface LoopCall extends RecordedCall {
  /** For a call that the loop itself made: its turn, its arguments as typed, and its result's handle. */
  own?: { turn: number; typed: JsonObject; handle?: string };
}

/** One employee's work on one brief, as the run recorded it. */
export interface Trace extends Recording {
  agent: string;
  task: string;
  inputs: JsonObject;
  /** The skill that it was told to use, or else the last that it chose. */
  skill?: string;
  /** The calls for the rows of one table share their `own`. */
  calls: LoopCall[];
  /** The last reply as typed, if it called no tool. */
  answer?: string;
  error?: Failure;
  /** Why it made no change, although its task was to make one. */
  notNeeded?: string;
}

interface Work extends BriefRecord {
  scope: string;
  step: string;
  outcome?: Outcome;
}

function* turnsOf(
  records: Records,
  scope: string,
): Generator<{ turn: number; reply: RecordedReply } & Partial<TurnResult>> {
  for (let turn = 1; ; turn++) {
    const reply = records.get(keys.model(scope, `think${turn}`));
    if (!reply) return;
    yield { turn, reply, ...records.get(keys.turn(scope, turn) as Key<TurnResult>) };
  }
}

/** The last attempt at each step that has its brief on record. */
function worksIn(records: Records): Work[] {
  return records.all(keys.brief).flatMap(({ scope, value: brief }) => {
    if (records.get(keys.retried(scope))) return [];
    const opened = [...turnsOf(records, scope)]
      .flatMap(({ seen = [] }) => seen)
      .findLast((seen) => seen.skill);
    const outcome = records.get(keys.outcome(scope.slice(0, scope.lastIndexOf("/"))));
    return { ...brief, skill: brief.skill ?? opened?.skill, scope, step: pathOf(scope), outcome };
  });
}

function choose(row: RunRow, records: Records, from: string | undefined): Work {
  const succeeded = row.status === "succeeded";
  const calling = new Set(records.all(keys.call).map(({ scope }) => scope));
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
    return expand(typed, scope, "model", results) as JsonObject;
  } catch (error) {
    if (isCadreError(error)) return undefined;
    throw error;
  }
}

/** Reads the work to learn from: a loop that succeeded or, of a failed run, a skill that failed. */
export async function traceOf(engine: Engine, row: RunRow, from?: string): Promise<Trace> {
  const recording = await recordingOf(engine, row);
  const { records, results, clock } = recording;
  const { scope, agent, task, skill, outcome, inputs: inputIds } = choose(row, records, from);
  const inputs: JsonObject = {};
  for (const [name, id] of Object.entries(inputIds)) inputs[name] = (await results.get(id)).output;

  const made = recording.calls.filter(
    ({ key }) => key.startsWith(`${scope}!`) || key.startsWith(`${scope}/`),
  );
  const own = new Map<string, LoopCall>();
  const handles: JsonObject = {};
  const readable = { run: { id: row.id, ...clock }, inputs, results: handles };
  const turns = [...turnsOf(records, scope)];
  for (const { turn, reply, seen = [] } of turns) {
    for (const [index, { name, args: typed }] of reply.toolCalls.entries()) {
      // A run of the first release kept only the start of a read's arguments, but the reply has them whole.
      const args = typeof typed === "string" ? typed : (filled(typed, readable, results) ?? typed);
      const result = seen[index]?.error ? undefined : seen[index]?.result;
      const handle = result && `r${Object.keys(handles).length + 1}`;
      if (result && handle) handles[handle] = (await results.get(result)).output;
      const details = {
        tool: toolName(name),
        own: typeof typed === "string" ? undefined : { turn, typed, handle },
      };
      for (const call of made) {
        const isWhole = call.result && typeof call.args === "object";
        if (call.key === keys.call(scope, `${turn}.${index}`))
          own.set(call.key, { ...call, ...details, args: isWhole ? call.args : args });
        if (call.key.startsWith(`${scope}/each~${turn}.${index}/`))
          own.set(call.key, { ...call, ...details });
      }
    }
  }
  const calls: LoopCall[] = [...own.values(), ...made.filter(({ key }) => !own.has(key))];

  const last = turns.at(-1)?.reply;
  // A turn that was marked as the last answers with its results.
  const latest = calls.findLast(({ own }) => own?.handle)?.own?.turn;
  const finished = calls.flatMap(({ own }) =>
    own?.handle && own.turn === latest ? `\${{ results.${own.handle} }}` : [],
  );
  const marked = last?.toolCalls.some(({ name }) => name === "finish")
    ? [...new Set(finished)].join("\n\n")
    : undefined;
  const answer = last?.toolCalls.length === 0 ? last.text.trim() : marked;
  return {
    ...recording,
    agent,
    task,
    inputs,
    skill,
    calls,
    answer,
    error: outcome?.error,
    notNeeded: outcome?.notNeeded,
  };
}
