import { type BaseCheckpointSaver, END, START, StateGraph } from "@langchain/langgraph";
import { CadreError, failureOf } from "../../core/errors.js";
import type { Message } from "../../core/model.js";
import { backoffMs, Halt, isTransient, pause, TRANSIENT_RETRIES } from "../../journal/halt.js";
import { emit } from "../../journal/place.js";
import { grantedTools } from "../../tools/gate/grant.js";
import { flagFigures } from "../figures.js";
import { end, type Move, node, type Progress, type UnitGraph, UnitState } from "../graph.js";
import { guideTurn } from "../guide.js";
import { callModel, modelOf, REPAIRS, recordedReply, type Said } from "../model-call.js";
import { briefText, history, render, tokensIn } from "../prompts.js";
import { skillBody, skillLine, unavailableTo, usableSkills } from "../roster.js";
import { flow } from "../steps/flow.js";
import { deskOf, observe, ownTools } from "./act.js";
import { firstCause, goesInCircles, readAnswer } from "./answer.js";
import {
  catchUp,
  type Loop,
  type Observation,
  type Sequel,
  sequelKey,
  shareOf,
  transcript,
} from "./turns.js";

const DEFAULT_TURNS = 30;

function opening(loop: Loop, contextTokens: number): Message[] {
  const { desk, brief } = loop;
  const { run, agent } = desk;
  const named = loop.skills.find(
    ({ name }) =>
      name === brief.skill && !loop.turns.some(({ seen }) => seen.some(({ skill }) => skill === name)),
  );
  const system = render("employee", {
    name: agent.name,
    instructions: agent.instructions || agent.description,
    skill: named && skillBody(named),
    skills: usableSkills(run, agent)
      .filter((skill) => skill !== named)
      .map(skillLine),
    unavailable: unavailableTo(run, agent),
  });
  const values = Object.values(brief.inputs);
  const chars = shareOf(contextTokens, values.length);
  loop.abridged ||= values.some((value) => run.results.textOf(value).length > chars);
  return [
    { role: "system", text: system },
    ...history(desk, contextTokens),
    { role: "user", text: briefText(deskOf(loop), brief, chars) },
  ];
}

/** The retry edge: a fault that may pass goes through `backoff` and back to the node that met it. */
function retry({ desk }: Loop, { turn, tries }: Progress, from: "think" | "act", error: unknown): Move {
  if (!isTransient(error) || tries >= TRANSIENT_RETRIES) throw error;
  const delayMs = backoffMs(tries + 1, error);
  emit(desk, { type: "step.retried", attempt: tries + 2, error: failureOf(error, desk.step), delayMs });
  return { to: "backoff", progress: { turn, tries: tries + 1, note: `${from} ${delayMs}` } };
}

async function backoff({ desk }: Loop, { turn, tries, note = "" }: Progress): Promise<Move> {
  const [to = "think", delayMs] = note.split(" ");
  await pause(Number(delayMs), desk.signal);
  return { to, progress: { turn, tries } };
}

function nextTurn(loop: Loop, { turn }: Progress, sequel: Sequel): Move {
  loop.desk.run.records.put(sequelKey(loop, turn), sequel);
  return { to: "think", progress: { turn: turn + 1, tries: 0 } };
}

async function think(loop: Loop, progress: Progress): Promise<Move> {
  const { desk } = loop;
  const { turn } = progress;
  const { name, maxTurns = DEFAULT_TURNS } = desk.agent;
  const { contextTokens } = modelOf(desk);
  await catchUp(loop, turn, contextTokens);
  if (turn > maxTurns || goesInCircles(loop)) {
    const why =
      turn > maxTurns
        ? `had not finished after ${maxTurns} turns (maxTurns)`
        : "kept making the same calls, and was stopped";
    const result = loop.turns.flatMap(({ seen }) => seen).findLast((seen) => seen.result)?.result;
    return end(progress, {
      result,
      error: firstCause(loop) ?? failureOf(new CadreError("no_progress", `${name} ${why}.`), desk.step),
    });
  }
  const start = opening(loop, contextTokens);
  let said: Said;
  try {
    const granted = (await grantedTools(deskOf(loop))).map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
    const room = contextTokens * 0.8 - tokensIn(JSON.stringify([start, granted]));
    const messages = [...start, ...transcript(loop, room)];
    const request = { purpose: "think" as const, messages, tools: [...granted, ...ownTools(loop)] };
    said = await callModel(
      desk,
      `think${turn}`,
      modelOf(desk).tiny ? guideTurn(loop, request, granted) : request,
    );
  } catch (error) {
    return retry(loop, progress, "think", error);
  }
  if (said.toolCalls.length > 0) return { to: "act", progress: { turn, tries: 0 } };
  const answer = readAnswer(loop, said);
  if ("fault" in answer) {
    const chances = answer.fault.code === "effect_missing" ? 1 : REPAIRS;
    if (loop.turns.filter(({ note }) => note).length >= chances) throw answer.fault;
    return nextTurn(loop, progress, {
      seen: [],
      note: `${answer.fault.message} Put that right, or call decline.`,
    });
  }
  flagFigures(
    desk,
    said.text,
    [...start.map(({ text }) => text), ...loop.turns.flatMap(({ shown }) => shown)],
    loop.brief.task,
  );
  return end(progress, { result: desk.run.results.keep(answer.output).id });
}

async function act(loop: Loop, progress: Progress): Promise<Move> {
  const { desk } = loop;
  const { turn, tries } = progress;
  const { contextTokens } = modelOf(desk);
  await catchUp(loop, turn, contextTokens);
  const { toolCalls } = recordedReply(desk, `think${turn}`) as Said;
  desk.run.budget.fanOut(toolCalls.length);
  const terms = { willRetry: tries < TRANSIENT_RETRIES, chars: shareOf(contextTokens, toolCalls.length) };
  const seen: Observation[] = [];
  const faults: unknown[] = [];
  const tasks = toolCalls.map((call, index) => ({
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
  await flow(desk.run.inbox, tasks);
  if (faults.length > 0)
    return retry(loop, progress, "act", faults.find((error) => !isTransient(error)) ?? faults[0]);
  const declined = seen[toolCalls.findIndex(({ name }) => name === "decline")];
  if (!declined) return nextTurn(loop, progress, { seen });
  const error = new CadreError(
    "declined",
    `${desk.agent.name} declined: ${declined.text || "it gave no reason."}`,
  );
  return end(progress, { error: firstCause(loop) ?? failureOf(error, desk.step) });
}

/** An employee's tool loop. */
export function employeeGraph(checkpointer: BaseCheckpointSaver): UnitGraph {
  return new StateGraph(UnitState)
    .addNode("think", node(think), { ends: ["act", "think", "backoff", END] })
    .addNode("act", node(act), { ends: ["think", "backoff", END] })
    .addNode("backoff", node(backoff), { ends: ["think", "act", END] })
    .addEdge(START, "think")
    .compile({ checkpointer, name: "employee" });
}
