import { CadreError, errorFrom, type Failure, isCadreError } from "../../core/errors.js";
import { hashValue, type Json } from "../../core/json.js";
import { flag } from "../../journal/place.js";
import { fitted, missingEffect } from "../checks.js";
import { faultIn, type Said } from "../model-call.js";
import { fill } from "../steps/work.js";
import { frameOf } from "./act.js";
import type { Loop } from "./turns.js";

const SAME_TURNS = 4;

/** For each tool whose last call failed: why, and whether that alone means that the task is not done. */
function unresolved({ turns }: Loop) {
  const last = new Map<string, { error: Failure; fatal: boolean }>();
  const worked = new Set<string>();
  const owed = new Map<string, Failure[]>();
  const calling = turns.filter(({ seen }) => seen.length > 0);
  for (const { said, seen } of calling) {
    const calls = seen.map((observation, index) => ({
      tool: said.toolCalls[index]?.name ?? "",
      ...observation,
    }));
    for (const { tool } of calls.filter(({ error }) => !error)) {
      worked.add(tool);
      last.delete(tool);
    }
    // Each later call to a tool makes up for one of its failed writes, and no more.
    for (const { tool } of calls) owed.get(tool)?.shift();
    for (const { tool, error, writes } of calls) {
      if (error && writes) owed.set(tool, [...(owed.get(tool) ?? []), error]);
    }
    const gaveUp = seen === calling.at(-1)?.seen && seen.every(({ error }) => error);
    for (const { tool, error, writes } of calls) {
      if (error)
        last.set(tool, {
          error: last.get(tool)?.error ?? error,
          fatal: !!writes || (gaveUp && !worked.has(tool)),
        });
    }
  }
  for (const [tool, [error]] of owed) if (error && !last.has(tool)) last.set(tool, { error, fatal: true });
  return [...last.values()];
}

/** The first failure that the model did not get past, if there is one. */
export const firstCause = (loop: Loop) => unresolved(loop).find(({ fatal }) => fatal)?.error;

/** Whether the last few turns made the same calls and got the same back. */
export function goesInCircles({ turns }: Loop): boolean {
  const recent = turns
    .slice(-SAME_TURNS)
    .map(({ said, seen }) => hashValue([said.toolCalls.map(({ name, args }) => [name, args]), seen]));
  return recent.length === SAME_TURNS && new Set(recent).size === 1;
}

/** It was chosen for its tools and given no data, so what it says may be made up. */
function hadNoSource({ desk, brief, turns }: Loop): boolean {
  const chosenForTools = desk.step !== "" && desk.agent.tools.length > 0;
  return (
    chosenForTools && Object.keys(brief.inputs).length === 0 && turns.every(({ seen }) => seen.length === 0)
  );
}

/**
 * The output that a final reply stands for, or a fault that the model may be able to mend.
 * Throws if the records show that the task was not done, whatever the reply says.
 */
export function readAnswer(loop: Loop, said: Said): { output: Json } | { fault: CadreError } {
  const { desk, brief } = loop;
  const cause = firstCause(loop);
  if (cause) throw errorFrom(cause);
  const unusable = faultIn(said);
  const fault = unusable
    ? new CadreError("invalid_reply", `The model's reply cannot be used. ${unusable}`)
    : missingEffect(desk, brief.effects);
  if (fault) return { fault };
  try {
    const filled = fill(desk, said.text.trim(), frameOf(loop));
    const output = brief.outputSchema ? fitted(filled, brief.outputSchema) : filled;
    for (const { error } of unresolved(loop)) {
      if (error.code !== "unknown_tool")
        flag(desk, `${desk.agent.name} answered although a call had failed: ${error.message}`);
    }
    if (hadNoSource(loop)) flag(desk, `${desk.agent.name} answered without calling any of its tools.`);
    return { output };
  } catch (error) {
    if (isCadreError(error)) return { fault: error };
    throw error;
  }
}
