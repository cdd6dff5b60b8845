/*
 * An employee's tool loop:
 *
 *   think ──calls──▶ act ──results──▶ think ──answer──▶ end
 *     └──▶ backoff ◀──┘   (a fault that may pass goes through `backoff`, and back to the node that met it)
 *
 * Only `think` calls a model. A turn that the model marks as its last ends at `act`.
 */
import { CadreError, failureOf } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { grantedTools } from "../../effects/grant.js";
import { missingEffect } from "../../effects/ledger.js";
import { Halt } from "../../journal/halt.js";
import type { RecordedReply } from "../../journal/kinds.js";
import { announceRetry, isTransient, pause, willRetry } from "../../journal/retry.js";
import { withInstruction } from "../../models/prompt.js";
import type { EMPLOYEE } from "../edges.js";
import { flagFigures, unsourcedFigures } from "../figures.js";
import { end, type Move, type Nodes, type Progress } from "../graph.js";
import { callModel, modelOf, REPAIRS, recordedReply } from "../model-call.js";
import { tokensIn } from "../prompts.js";
import { skillsAt } from "../roster.js";
import { flow } from "../steps/flow.js";
import { fill } from "../steps/work.js";
import { finder, guidesTo, offerOf, toolsToOffer } from "../tool-search.js";
import { contextOf, observe } from "./act.js";
import { endingOf, firstCause, goesInCircles, readAnswer, withFault } from "./answer.js";
import { withoutStandIns } from "./each.js";
import { evidenceFor, opening, ownTools } from "./offer.js";
import {
  bindingsOf,
  catchUp,
  type Loop,
  type Observation,
  recall,
  shareOf,
  type TurnResult,
  transcript,
  turnKey,
} from "./turns.js";

const DEFAULT_TURNS = 30;

function nextTurn(loop: Loop, { turn }: Progress, result: TurnResult): Move {
  loop.ctx.run.records.put(turnKey(loop, turn), result);
  return { to: "think", progress: { turn: turn + 1, tries: 0 } };
}

/** The retry edge. It throws a fault that will not pass, or that has been tried often enough. */
function retry({ ctx }: Loop, { turn, tries }: Progress, from: "think" | "act", error: unknown): Move {
  if (!willRetry(error, tries + 1)) throw error;
  const delayMs = announceRetry(ctx, error, tries + 1);
  return { to: "backoff", progress: { turn, tries: tries + 1, note: `${from} ${delayMs}` } };
}

async function backoff({ ctx }: Loop, { turn, tries, note = "" }: Progress): Promise<Move> {
  const [to = "think", delayMs] = note.split(" ");
  await pause(Number(delayMs), ctx.signal);
  return { to, progress: { turn, tries } };
}

/** Asks the model for its next turn. Figures that it typed into its answer or into a write are checked. */
async function ask(loop: Loop, turn: number, contextTokens: number): Promise<RecordedReply> {
  const { ctx, brief } = loop;
  const skills = await skillsAt(ctx);
  const granted = await grantedTools(contextOf(loop));
  const found = loop.turns.flatMap(({ seen }) => seen.flatMap(({ tools = [] }) => tools));
  const shown = toolsToOffer(granted, brief.task, found, contextTokens);
  const offered = [...(shown === granted ? [] : [finder(granted)]), ...shown.map(offerOf)];
  const start = guidesTo(shown).reduce(withInstruction, opening(loop, skills, contextTokens));
  const room = contextTokens * 0.8 - tokensIn(JSON.stringify([start, offered]));
  const messages = [...start, ...transcript(loop, room)];
  const request = {
    purpose: "think" as const,
    messages,
    tools: [...offered, ...ownTools(loop, granted, skills)],
  };
  const mayAnswer = !brief.outputSchema && !missingEffect(ctx, brief.effects);
  const answer = { fill: (text: string) => ctx.run.results.textOf(fill(ctx, text, bindingsOf(loop))) };
  const reply = await callModel(ctx, `think${turn}`, request, mayAnswer ? answer : undefined, (given) =>
    withoutStandIns(loop, given),
  );
  const writes = reply.toolCalls.filter(({ name }) =>
    granted.some((tool) => tool.name === name && tool.declaresWrites),
  );
  if (writes.length > 0)
    checkFigures(loop, writes.flatMap(({ args }) => scalarsIn(args)).join("\n"), contextTokens);
  return reply;
}

const scalarsIn = (value: Json): Json[] =>
  typeof value === "object" && value !== null ? Object.values(value).flatMap(scalarsIn) : [value];

function checkFigures(loop: Loop, typed: string, contextTokens: number): void {
  if (unsourcedFigures(typed, []).length === 0) return;
  const read = [
    ...opening(loop, [], contextTokens).map(({ text }) => text),
    ...loop.turns.flatMap(({ shown }) => shown),
  ];
  flagFigures(loop.ctx, typed, read, loop.brief.task);
}

/** One model call. Its calls go to `act`, and its answer ends the task or is sent back. */
async function think(loop: Loop, progress: Progress): Promise<Move> {
  const { ctx } = loop;
  const { turn } = progress;
  const { name, maxTurns = DEFAULT_TURNS } = ctx.agent;
  const { contextTokens } = modelOf(ctx);
  await catchUp(loop, turn, contextTokens);
  if (turn > maxTurns || goesInCircles(loop)) {
    const why =
      turn > maxTurns
        ? `had not finished after ${maxTurns} turns (maxTurns)`
        : "kept making the same calls, and was stopped";
    const result = loop.turns.flatMap(({ seen }) => seen).findLast((seen) => seen.result)?.result;
    const error = firstCause(loop) ?? failureOf(new CadreError("no_progress", `${name} ${why}.`), ctx.step);
    return end(progress, { result, error });
  }
  let reply: RecordedReply;
  try {
    reply = await ask(loop, turn, contextTokens);
  } catch (error) {
    return retry(loop, progress, "think", error);
  }
  if (reply.toolCalls.length > 0) return { to: "act", progress: { turn, tries: 0 } };
  await recall(loop, reply);
  const answer = readAnswer(loop, reply);
  if (!("fault" in answer)) {
    checkFigures(loop, reply.text, contextTokens);
    return end(progress, answer);
  }
  const chances = answer.fault.code === "effect_missing" ? 1 : REPAIRS;
  if (loop.turns.filter(({ note }) => note).length >= chances) throw answer.fault;
  const otherwise = evidenceFor(loop).length > 0 ? "not_needed or decline" : "decline";
  return nextTurn(loop, progress, {
    seen: [],
    note: `${answer.fault.message} Put that right, or call ${otherwise}.`,
  });
}

/** Makes the turn's calls side by side. */
async function act(loop: Loop, progress: Progress): Promise<Move> {
  const { ctx } = loop;
  const { turn, tries } = progress;
  const { contextTokens } = modelOf(ctx);
  await catchUp(loop, turn, contextTokens);
  const reply = recordedReply(ctx, `think${turn}`) as RecordedReply;
  ctx.run.budget.fanOut(reply.toolCalls.length);
  await recall(loop, reply);
  const terms = { attempt: tries + 1, chars: shareOf(contextTokens, reply.toolCalls.length) };
  const seen: Observation[] = [];
  const faults: unknown[] = [];
  const tasks = reply.toolCalls.map((call, index) => ({
    id: String(index),
    async run() {
      try {
        seen[index] = await observe(loop, `${turn}.${index}`, call, terms);
      } catch (error) {
        if (error instanceof Halt) throw error;
        faults.push(error);
      }
    },
  }));
  await flow(ctx.run.inbox, tasks);
  if (faults.length > 0)
    return retry(loop, progress, "act", faults.find((error) => !isTransient(error)) ?? faults[0]);
  const ending = await endingOf(loop, reply, seen);
  if (!ending) return nextTurn(loop, progress, { seen });
  if ("fault" in ending) return nextTurn(loop, progress, { seen: withFault(reply, seen, ending.fault) });
  ctx.run.records.put(turnKey(loop, turn), { seen });
  return end(progress, ending);
}

export const employeeNodes: Nodes<typeof EMPLOYEE, Loop> = { think, act, backoff };
