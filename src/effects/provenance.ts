import { REMEMBER } from "../core/memory.js";
import type { ContextWith, Ledger } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import { followsWrites } from "./ledger.js";

/** Whether no model in the run can yet have read what a tool, a step, an input or an earlier run gave. */
export function knowsOnlyRequest(
  ctx: ContextWith<"id" | "job" | "records" | "effects"> & { ledger: Ledger },
): boolean {
  const { job, records } = ctx.run;
  return (
    job.graph === undefined &&
    Object.keys(job.inputs ?? {}).length === 0 &&
    !job.attachments?.length &&
    !records.get(keys.opening())?.history.length &&
    !followsWrites(ctx) &&
    records.all(keys.outcome).length === 0 &&
    records.all(keys.call).every(({ value }) => value.tool === REMEMBER || !(value.result || value.error))
  );
}
