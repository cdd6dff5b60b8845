// How a loop ends. Code reads from the turns whether the task is done, whatever the model says.

import { dataIn, rowsIn } from "../../core/data.js";
import { CadreError, errorFrom, type Failure, failureOf, isCadreError } from "../../core/errors.js";
import { asText, hashValue, isObject, type Json, shorten } from "../../core/json.js";
import { REMEMBER } from "../../core/memory.js";
import { handlesIn } from "../../core/references.js";
import { missingEffect } from "../../effects/ledger.js";
import { flag } from "../../journal/context.js";
import type { RecordedReply } from "../../journal/kinds.js";
import type { Result } from "../../journal/results.js";
import { type StepResult, scopeOf } from "../brief.js";
import { fitted, missingRows, rowsNotIn } from "../checks.js";
import { falseClaim } from "../claims.js";
import { faultIn } from "../model-call.js";
import { wantsRows } from "../prompts.js";
import { keepReport } from "../reports.js";
import { fill } from "../steps/work.js";
import { evidenceFor } from "./offer.js";
import { addressAdvice, bindingsOf, type Loop, type Observation } from "./turns.js";

const EVIDENCE_CHARS = 200;
const SAME_TURNS = 4;
const ENDINGS = ["finish", "not_needed", "decline"];

/** For each tool whose last call failed: why, and whether that alone means that the task is not done. */
function unresolved({ turns }: Loop) {
  const last = new Map<string, { error: Failure; fatal: boolean }>();
  const worked = new Set<string>();
  const owed = new Map<string, Failure[]>();
  const calling = turns.filter(
    ({ reply, seen }) => seen.length > 0 && !reply.toolCalls.every(({ name }) => ENDINGS.includes(name)),
  );
  for (const { reply, seen } of calling) {
    const calls = seen
      .map((observation, index) => ({
        tool: reply.toolCalls[index]?.name ?? "",
        ...observation,
      }))
      .filter(({ tool }) => !ENDINGS.includes(tool));
    for (const { tool } of calls.filter(({ error }) => !error)) {
      worked.add(tool);
      last.delete(tool);
    }
    // Each later call to a tool makes up for one of its failed writes, and no more.
    for (const { tool } of calls) owed.get(tool)?.shift();
    for (const { tool, error, writes } of calls) {
      if (error && writes && tool !== REMEMBER) owed.set(tool, [...(owed.get(tool) ?? []), error]);
    }
    const gaveUp = seen === calling.at(-1)?.seen && calls.every(({ error }) => error);
    for (const { tool, error, writes } of calls) {
      if (error)
        last.set(tool, {
          error: last.get(tool)?.error ?? error,
          fatal: tool !== REMEMBER && (!!writes || (gaveUp && !worked.has(tool))),
        });
    }
  }
  for (const [tool, [error]] of owed) if (error && !last.has(tool)) last.set(tool, { error, fatal: true });
  return [...last.values()];
}

/** The first failure that the model did not get past, if there is one. */
export const firstCause = (loop: Loop) => unresolved(loop).find(({ fatal }) => fatal)?.error;

/** Whether the last `count` turns made the same calls and got the same back. */
export function goesInCircles({ turns }: Loop, count = SAME_TURNS): boolean {
  const recent = turns
    .slice(-count)
    .map(({ reply, seen }) => hashValue([reply.toolCalls.map(({ name, args }) => [name, args]), seen]));
  return recent.length === count && new Set(recent).size === 1;
}

/** A finder that was asked whether its table is the right one, and fetches the very same again, has said yes. */
function confirmsRows(loop: Loop): boolean {
  const { ctx, brief, turns, results } = loop;
  return (
    wantsRows(brief.outputSchema) &&
    goesInCircles(loop, 2) &&
    turns.at(-1)?.seen.every(({ result }) => result) === true &&
    !!rowsIn(dataIn(Object.values(results).at(-1) ?? null, ctx.run.results))
  );
}

/** It was chosen for its tools and given no data, so what it says may be made up. */
function hadNoSource({ ctx, brief, turns }: Loop): boolean {
  const chosenForTools = ctx.step !== "" && ctx.agent.tools.length > 0;
  return (
    chosenForTools &&
    Object.keys(brief.inputs).length === 0 &&
    turns.every(({ seen }) => seen.every(({ tools }) => tools))
  );
}

/** An ending, or a fault that the model may be able to mend. */
type Verdict = StepResult | { fault: CadreError };

/** The task is to find something, and no answer has been sent back yet. */
const isFirstTryToFind = ({ brief, turns }: Loop) =>
  brief.effects === "read" && !turns.some(({ note }) => note);

/** Why the task is not done yet, if it is not. */
function debtOf(loop: Loop, words: string): CadreError | undefined {
  const { ctx, brief } = loop;
  if (isFirstTryToFind(loop) && hadNoSource(loop))
    return new CadreError(
      "invalid_reply",
      "You have called no tool, so that answer is a guess. Call a tool first.",
    );
  return missingEffect(ctx, brief.effects) ?? missingRows(ctx, brief) ?? falseClaim(ctx, words);
}

/** Accepts the result that `keep` stores, if the turns allow it. Throws if they show that the task has failed. */
function accept(loop: Loop, words: string, keep: () => Result): Verdict {
  const { ctx, brief } = loop;
  const { results } = ctx.run;
  const cause = firstCause(loop);
  // A small model tends to describe its corrected call in words, where it should make it.
  if (cause && isFirstTryToFind(loop))
    return { fault: new CadreError("invalid_reply", "Your call failed. Call the tool again, corrected.") };
  if (cause) throw errorFrom(cause);
  try {
    const fault = debtOf(loop, words);
    if (fault) return { fault };
    const kept = keep();
    // Rows still read as the table that their tool printed.
    const text = wantsRows(brief.outputSchema)
      ? results.forModel.textOf(dataIn(kept.output, results))
      : undefined;
    const { id } = brief.outputSchema
      ? results.keep(fitted(kept.output, brief.outputSchema, results), text)
      : kept;
    for (const { error } of unresolved(loop)) {
      if (error.code !== "unknown_tool")
        flag(ctx, `${ctx.agent.name} answered although a call had failed: ${error.message}`);
    }
    if (hadNoSource(loop)) flag(ctx, `${ctx.agent.name} answered without calling any of its tools.`);
    return { result: id };
  } catch (error) {
    if (isCadreError(error)) return { fault: error };
    throw error;
  }
}

/**
 * Where rows are wanted, words stand for the latest table if they name every row of it. So does the word "finish" on a
 * line of its own, unless the rest picks out some of the rows.
 */
function meantTable({ ctx, brief, results }: Loop, words: string): Result | undefined {
  const latest = Object.values(results).at(-1) ?? null;
  const rows = wantsRows(brief.outputSchema) ? rowsIn(dataIn(latest, ctx.run.results)) : undefined;
  if (!rows || handlesIn(words).length > 0) return undefined;
  const unnamed = rowsNotIn(words, rows).length;
  const meant = unnamed === 0 || (unnamed === rows.length && /^finish\s*$/im.test(words));
  return meant ? ctx.run.results.keep(latest) : undefined;
}

function declined(loop: Loop, reason?: string): StepResult {
  const why = `${loop.ctx.agent.name} declined: ${reason || "it gave no reason."}`;
  return { error: firstCause(loop) ?? failureOf(new CadreError("declined", why), loop.ctx.step) };
}

/** What a reply with no calls stands for. */
export function readAnswer(loop: Loop, reply: RecordedReply): Verdict {
  const unusable = firstCause(loop) ? undefined : faultIn(reply);
  if (unusable)
    return { fault: new CadreError("invalid_reply", `The model's reply cannot be used. ${unusable}`) };
  // It has just been told that it may call decline, so this word is no answer.
  if (loop.turns.at(-1)?.note && /^\W*decline\W*$/i.test(reply.text)) return declined(loop);
  const advice = isFirstTryToFind(loop) && addressAdvice(loop);
  if (advice) return { fault: new CadreError("invalid_reply", advice) };
  const words = reply.text.trim();
  return accept(
    loop,
    words,
    () => meantTable(loop, words) ?? keepReport(loop.ctx, words, scopeOf(loop.ctx, bindingsOf(loop))),
  );
}

/** `finish` makes the results of the latest calls the answer, so that no further model call restates them. */
async function finish(loop: Loop): Promise<Verdict> {
  const { results } = loop.ctx.run;
  const latest =
    loop.turns
      .map(({ seen }) => seen)
      .findLast((seen) => seen.some(({ result, error }) => result ?? error)) ?? [];
  if (latest.length === 0 || latest.some(({ error }) => error))
    return { fault: new CadreError("invalid_reply", "Not finished: there is no result to give yet.") };
  const kept = await Promise.all(
    latest.flatMap(({ result }) => (result ? results.get(result, loop.ctx.scope) : [])),
  );
  const [only, other] = kept;
  const parts = Object.fromEntries(kept.map(({ output }, index): [string, Json] => [`r${index}`, output]));
  const words = Object.keys(parts)
    .map((name) => `\${{ results.${name} }}`)
    .join("\n\n");
  return accept(loop, "", () => (only && !other ? only : keepReport(loop.ctx, words, { results: parts })));
}

/** A change is not needed only if the model cites something that it has read. Code shows that beside its reason. */
function notNeeded(loop: Loop, args: Json, alone: boolean): Verdict {
  const { ctx } = loop;
  const cause = firstCause(loop);
  if (cause) throw errorFrom(cause);
  const { reason, evidence } = isObject(args) ? args : {};
  const handles = evidenceFor(loop);
  const handle = handles.find(
    (each) =>
      asText(evidence)
        .replace(/[${}\s]/g, "")
        .replace(/^(results|inputs)\./, "") === each.replace(/^\w+\./, ""),
  );
  if (!handle || !alone) {
    const advice =
      handles.length > 0
        ? `Call it alone, with one of these as evidence: ${handles.join(", ")}.`
        : "Do the task, or call decline.";
    return {
      fault: new CadreError("effect_missing", `Nothing shows that the change is not needed. ${advice}`),
    };
  }
  const shown = shorten(
    ctx.run.results.textOf(fill(ctx, `\${{ ${handle} }}`, bindingsOf(loop))),
    EVIDENCE_CHARS,
  );
  return {
    result: ctx.run.results.keep(asText(reason)).id,
    notNeeded: `${asText(reason)} (It read: ${shown})`,
  };
}

/** The ending that a turn of calls asks for, or has run into. `loop` does not hold that turn yet. */
export async function endingOf(
  loop: Loop,
  reply: RecordedReply,
  seen: Observation[],
): Promise<Verdict | undefined> {
  const after = { ...loop, turns: [...loop.turns, { reply, seen, shown: [], tokens: 0 }] };
  const at = (name: string) => reply.toolCalls.findIndex((call) => call.name === name);
  const halfDone = seen.find((each) => each.halfDone);
  if (halfDone) return { error: halfDone.error };
  if (at("decline") >= 0) return declined(loop, seen[at("decline")]?.text);
  if (at("not_needed") >= 0)
    return notNeeded(after, reply.toolCalls[at("not_needed")]?.args ?? null, seen.length === 1);
  return at("finish") >= 0 || confirmsRows(after) ? finish(after) : undefined;
}

/** Tells the model, as the result of the call that was to end its task, why that task goes on. */
export const withFault = (
  { toolCalls }: RecordedReply,
  seen: Observation[],
  { message }: CadreError,
): Observation[] =>
  seen.map((each, index) => (ENDINGS.includes(toolCalls[index]?.name ?? "") ? { text: message } : each));
