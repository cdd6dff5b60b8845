import type { Failure } from "../../core/errors.js";
import { type JsonObject, shorten } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import type { Skill } from "../../core/organisation.js";
import { preview, SMALL_RESULT_CHARS } from "../brief.js";
import type { Assignment } from "../graph.js";
import { recordedReply, type Said } from "../model-call.js";
import { shownFiles, tokensIn } from "../prompts.js";

/** What came of one call. */
export interface Observation {
  /** Words from Cadre itself, such as a skill's body. */
  text?: string;
  result?: string;
  files?: string[];
  error?: Failure;
  /** The call was to a tool or skill that may write. */
  writes?: boolean;
  /** The skill whose instructions it opened. */
  skill?: string;
}

/** What followed a reply: its calls' observations or, for an answer that was sent back, the reason. */
export interface Sequel {
  seen: Observation[];
  note?: string;
}

export interface Turn extends Sequel {
  said: Said;
  /** Each observation as the model reads it. */
  shown: string[];
  tokens: number;
}

/** The state of a loop. It is rebuilt from the run's records, turn by turn, and so is never stored whole. */
export interface Loop extends Assignment {
  turns: Turn[];
  /** What the handles `r1`, `r2`… stand for. */
  results: JsonObject;
  skills: Skill[];
  /** Some result has been shown only in part. */
  abridged: boolean;
}

export const sequelKey = ({ desk }: Assignment, turn: number): string => `${desk.scope}!turn:${turn}`;

async function show(loop: Loop, seen: Observation, chars: number): Promise<string> {
  const { desk } = loop;
  const skill = seen.skill === undefined ? undefined : desk.run.organisation.skills[seen.skill];
  if (skill) loop.skills.push(skill);
  if (seen.error) return `Failed: ${seen.error.message}`;
  if (seen.result === undefined) return seen.text ?? "";
  const { output, text } = await desk.run.results.get(seen.result);
  const name = `r${Object.keys(loop.results).length + 1}`;
  loop.results[name] = output;
  loop.abridged ||= text.length > chars;
  const files = seen.files?.length ? `\nFiles: ${shownFiles(desk, seen.files)}` : "";
  return `\${{ results.${name} }} holds:\n${preview(text, text.length > chars ? chars / 4 : chars)}${files}`;
}

/** How many characters a model is shown of each of several values: half its context between them. */
export const shareOf = (contextTokens: number, values: number): number =>
  Math.floor(Math.min(SMALL_RESULT_CHARS, contextTokens / 2 / Math.max(1, values)));

/** Brings `loop` up to the turns before `turn`. */
export async function catchUp(loop: Loop, turn: number, contextTokens: number): Promise<void> {
  while (loop.turns.length < turn - 1) {
    const number = loop.turns.length + 1;
    const said = recordedReply(loop.desk, `think${number}`) as Said;
    const sequel = loop.desk.run.records.get<Sequel>(sequelKey(loop, number)) as Sequel;
    const chars = shareOf(contextTokens, sequel.seen.length);
    const shown: string[] = [];
    for (const seen of sequel.seen) shown.push(await show(loop, seen, chars));
    loop.turns.push({ ...sequel, said, shown, tokens: tokensIn(JSON.stringify(said) + shown.join()) });
  }
}

/** Turns are folded this many at a time, so that the prompt's beginning changes seldom and caches hit. */
const FOLD = 10;
const DIGEST_LINES = 60;

function messagesOf({ said, shown, note }: Turn): Message[] {
  const replies = said.toolCalls.map(
    (call, index): Message => ({ role: "tool", callId: call.id, text: shown[index] ?? "" }),
  );
  const { text, toolCalls, replay } = said;
  return [
    { role: "assistant", text, toolCalls, replay },
    ...(note ? [{ role: "user" as const, text: note }] : replies),
  ];
}

/** The turns so far in at most `room` tokens: the latest whole, and a line for each call before them. */
export function transcript(loop: Loop, room: number): Message[] {
  const { turns } = loop;
  let from = Math.max(0, (Math.floor(turns.length / FOLD) - 1) * FOLD);
  let tokens = turns.slice(from).reduce((sum, turn) => sum + turn.tokens, 0);
  while (from < turns.length - 1 && tokens > room * 0.75) tokens -= turns[from++]?.tokens ?? 0;
  const whole = turns.slice(from).flatMap(messagesOf);
  if (from === 0) return whole;
  loop.abridged = true;
  const lines = turns
    .slice(Math.max(0, from - DIGEST_LINES), from)
    .flatMap(({ said, shown }) =>
      said.toolCalls.map(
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
