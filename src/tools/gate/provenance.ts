import { REMEMBER } from "../../core/memory.js";
import type { Place } from "../../journal/place.js";
import type { Deed } from "../../journal/records.js";

/** Whether no model in the run can yet have read what a tool, a step, an input or an earlier run gave. */
export function knowsOnlyRequest({ run, prior }: Place): boolean {
  const { graph, inputs = {} } = run.job;
  const history = run.records.get<{ history: unknown[] }>("!opening")?.history ?? [];
  if (graph !== undefined || Object.keys(inputs).length + history.length + prior.length > 0) return false;
  for (const [key, value] of run.records.entries()) {
    if (!key.includes("!")) return false;
    if (!key.includes("!call:")) continue;
    const { tool, result, error } = value as unknown as Deed;
    if (tool !== REMEMBER && (result || error)) return false;
  }
  return true;
}
