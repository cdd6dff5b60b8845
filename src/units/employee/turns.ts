import type { Failure } from "../../core/errors.js";
import { hashValue, type JsonObject, shorten } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import type { Skill } from "../../core/organisation.js";
import { type Key, keys, type RecordedReply } from "../../journal/kinds.js";
import { lacksAddress } from "../addresses.js";
import { type Bindings, SMALL_RESULT_CHARS } from "../brief.js";
import type { Assignment } from "../graph.js";
import { recordedReply } from "../model-call.js";
import { adviceOn, shapeOf, startOf } from "../preview.js";
import { shownFiles, tokensIn, wantsRows } from "../prompts.js";
import { promptAskedFor } from "./asked-prompt.js";

/** What came of one call. */
export interface Observation {
  /** Words from Cadre itself, such as a skill's body. */
  text?: string;
  result?: string;
  files?: string[];
  error?: Failure;
  /** The call was to a tool or skill that may write. */
  writes?: boolean;
  /** The call was made for each row, and failed after it had written for some. The task ends there. */
  halfDone?: boolean;
  /** The skill whose instructions it opened. */
  skill?: string;
  /** The tools that a search found. */
  tools?: string[];
}

/** What followed a reply: its calls' observations or, for an answer that was sent back, the reason. */
export interface TurnResult {
  seen: Observation[];
  note?: string;
}

export interface Turn extends TurnResult {
  reply: RecordedReply;
  /** Each observation as the model reads it. */
  shown: string[];
  tokens: number;
}

/** The state of a loop. It is rebuilt from the run's records, turn by turn, and so is never stored whole. */
export interface Loop extends Assignment {
  turns: Turn[];
  /** What the handles `r1`, `r2`… stand for. One that was let go of is null until `recall` finds it named. */
  results: JsonObject;
  /** The id of each handle's result. */
  resultIds: Map<string, string>;
  skills: Skill[];
  /** Some result has been shown only in part. */
  abridged: boolean;
}

export const turnKey = ({ ctx }: Assignment, turn: number): Key<TurnResult> => keys.turn(ctx.scope, turn);

/** What the references in the model's arguments and answer can read. */
export function bindingsOf({ brief: { inputs, files }, results }: Loop): Bindings {
  return { author: "model", inputs, given: inputs, files, steps: {}, more: { results } };
}

async function show(loop: Loop, seen: Observation, chars: number): Promise<string> {
  const { ctx } = loop;
  const skill = seen.skill === undefined ? undefined : ctx.run.organisation.skills[seen.skill];
  if (skill) loop.skills.push(skill);
  if (seen.error) return `Failed: ${seen.error.message}`;
  if (seen.result === undefined) return seen.text ?? "";
  const { output, text: own } = await ctx.run.results.get(seen.result, ctx.scope);
  const text = ctx.run.results.withData(output, own);
  const name = `r${Object.keys(loop.results).length + 1}`;
  loop.results[name] = output;
  loop.resultIds.set(name, seen.result);
  for (const [earlier, id] of loop.resultIds) if (!ctx.run.results.holds(id)) loop.results[earlier] = null;
  loop.abridged ||= text.length > chars;
  const files = seen.files?.length ? `\nFiles: ${shownFiles(ctx, seen.files)}` : "";
  const handle = `\${{ results.${name} }}`;
  const advice = adviceOn(output, `results.${name}`, ctx.run.results);
  const note = seen.text ? `${seen.text}\n` : "";
  return `${note}${handle} holds:\n${startOf(output, text.length > chars ? chars / 4 : chars, ctx.run.results, text)}${files}${advice}`;
}

/** Brings back the results that a reply names, since a long loop holds only those that the run has used lately. */
export async function recall(loop: Loop, { text, toolCalls }: RecordedReply): Promise<void> {
  for (const name of new Set(JSON.stringify([text, toolCalls]).match(/r\d+/g))) {
    const id = loop.resultIds.get(name);
    if (id !== undefined) loop.results[name] ??= (await loop.ctx.run.results.get(id, loop.ctx.scope)).output;
  }
}

/** How many characters a model is shown of each of several values: half its context between them. */
export const shareOf = (contextTokens: number, values: number): number =>
  Math.floor(Math.min(SMALL_RESULT_CHARS, contextTokens / 2 / Math.max(1, values)));

/** Brings `loop` up to the turns before `turn`. */
export async function catchUp(loop: Loop, turn: number, contextTokens: number): Promise<void> {
  while (loop.turns.length < turn - 1) {
    const number = loop.turns.length + 1;
    const reply = recordedReply(loop.ctx, `think${number}`) as RecordedReply;
    const turnResult = loop.ctx.run.records.get(turnKey(loop, number)) as TurnResult;
    const chars = shareOf(contextTokens, turnResult.seen.length);
    const shown: string[] = [];
    // A piece of a string keeps the whole of it in memory, and a copy does not.
    for (const seen of turnResult.seen) shown.push(structuredClone(await show(loop, seen, chars)));
    loop.turns.push({ ...turnResult, reply, shown, tokens: tokensIn(JSON.stringify(reply) + shown.join()) });
  }
}

/** Turns are folded this many at a time, so that the prompt's beginning changes seldom and caches hit. */
const FOLD = 10;
const DIGEST_LINES = 60;

const callsOf = (turn?: Turn) =>
  hashValue(turn?.reply.toolCalls.map(({ name, args }) => [name, args]) ?? null);

/** The finder's latest table is of people to be mailed, by the look of the request, and has no address. */
export function addressAdvice({ ctx, brief, results }: Loop): string | undefined {
  const latest = Object.values(results).at(-1) ?? null;
  const found = wantsRows(brief.outputSchema) && shapeOf(latest, ctx.run.results)?.count;
  return found && lacksAddress(ctx.run.job.request ?? "", latest)
    ? "Those rows hold no email address. If they are to be mailed, get them again with the email column too."
    : undefined;
}

/** A word after the latest turn, where small models go wrong next. They heed the user, and skim what a tool says. */
function nudgeAfter(loop: Loop): string | undefined {
  const { ctx, brief, turns, results } = loop;
  const last = turns.at(-1);
  if (last?.seen.some(({ error }) => error))
    return callsOf(turns.at(-2)) === callsOf(last)
      ? "That same call has now failed twice. Write a different, simpler one, or use another tool."
      : undefined;
  const found = brief.effects === "read" && last?.seen.some(({ result }) => result);
  const latest = Object.values(results).at(-1) ?? null;
  const rows = found ? shapeOf(latest, ctx.run.results)?.count : undefined;
  if (rows === 0)
    return "That found nothing. If a name or a column in it could be wrong, search again in another way. Otherwise say that nothing was found.";
  if (!rows || !wantsRows(brief.outputSchema)) return undefined;
  return addressAdvice(loop) ?? "If those are exactly the rows, call finish. Otherwise get them again.";
}

function messagesOf(loop: Loop, turn: Turn): Message[] {
  const { reply, shown, note } = turn;
  const asked = promptAskedFor(loop, turn);
  const replies = reply.toolCalls.map(
    (call, index): Message => ({ role: "tool", callId: call.id, text: shown[index] ?? "" }),
  );
  const { text, toolCalls, replay } = reply;
  return [
    { role: "assistant", text, toolCalls, replay },
    ...(note ? [{ role: "user" as const, text: note }] : replies),
    ...(asked ? [{ role: "user" as const, text: asked }] : []),
  ];
}

/** The turns so far in at most `room` tokens: the latest whole, and a line for each call before them. */
export function transcript(loop: Loop, room: number): Message[] {
  const { turns } = loop;
  let from = Math.max(0, (Math.floor(turns.length / FOLD) - 1) * FOLD);
  let tokens = turns.slice(from).reduce((sum, turn) => sum + turn.tokens, 0);
  while (from < turns.length - 1 && tokens > room * 0.75) tokens -= turns[from++]?.tokens ?? 0;
  const nudge = nudgeAfter(loop);
  const whole = turns
    .slice(from)
    .flatMap((turn) => messagesOf(loop, turn))
    .concat(nudge ? { role: "user", text: nudge } : []);
  if (from === 0) return whole;
  loop.abridged = true;
  const lines = turns
    .slice(Math.max(0, from - DIGEST_LINES), from)
    .flatMap(({ reply, shown }) =>
      reply.toolCalls.map(
        (call, index) =>
          `${call.name} ${shorten(JSON.stringify(call.args), 120)} → ${shorten(shown[index] ?? "", 160)}`,
      ),
    )
    .slice(-Math.max(1, Math.min(DIGEST_LINES, Math.floor(room / 4 / 100))));
  const skills = turns
    .slice(0, from)
    .flatMap(({ seen }) => seen.flatMap((each) => (each.skill ? (each.text ?? []) : [])));
  const digest = [
    ...skills,
    `You have taken ${from} earlier turns. The last of their calls, in short:`,
    ...lines,
  ];
  return [{ role: "user", text: digest.join("\n") }, ...whole];
}
