import { CadreError } from "../../core/errors.js";
import { hashValue, type JsonObject } from "../../core/json.js";
import type { EffectRow } from "../../core/store.js";
import type { Tool } from "../../core/tool.js";
import type { Halt } from "../../journal/halt.js";
import type { ActiveRun, Place } from "../../journal/place.js";
import { occurrenceKey, pendingId } from "./approval.js";

/**
 * The key of an effect: run, step path, tool, arguments, and occurrence within the attempt. A call that
 * repeats one from an earlier attempt or plan gets that one's key, and so its recorded result.
 */
export function effectKey(place: Place, tool: string, args: JsonObject): string {
  const { run } = place;
  const argsHash = hashValue(args);
  const taken = (key: string) => run.records.holds(place.scope, key);
  for (const prior of place.prior) {
    const row = prior.effect === undefined ? undefined : run.effects.get(prior.effect);
    if (row?.tool !== tool || taken(row.id)) continue;
    // After an edit, a model is shown the arguments that were sent, and not those that it proposed.
    if (row.argsHash === argsHash || hashValue(row.args) === argsHash) return row.id;
  }
  for (let occurrence = 0; ; occurrence++) {
    const key = occurrenceKey(place, tool, argsHash, occurrence);
    if (!taken(key)) return key;
  }
}

export function recordEffect(run: ActiveRun, row: EffectRow): EffectRow {
  run.effects.set(row.id, row);
  run.writer.draft.effects.push(row);
  return row;
}

const settlementId = (run: ActiveRun, row: EffectRow) => pendingId(run.id, "unknown", row.id, row.sent);

export function waitForSettlement({ run, step }: Place, row: EffectRow, cause: string): Halt {
  const { agent, tool, args } = row;
  const reason = `${cause} It may or may not have happened.`;
  return run.inbox.waitFor({
    id: settlementId(run, row),
    kind: "unknown_outcome",
    step,
    agent,
    tool,
    args,
    reason,
  });
}

/** An intent with no result is sent again only if its tool is idempotent, or a person says so. */
export function settle(place: Place, tool: Tool, row: EffectRow): EffectRow {
  const { run } = place;
  const decided = run.inbox.get(settlementId(run, row))?.decided;
  if (decided?.decision.action !== "settle") {
    if (row.status !== "unknown" || tool.idempotent) return row;
    throw waitForSettlement(place, row, "The run stopped while this call was under way.");
  }
  if (decided.decision.outcome === "done") {
    const { id } = run.results.keep(`${decided.by} confirmed that the call to ${row.tool} went through.`);
    return recordEffect(run, { ...row, status: "done", result: { id, files: [] } });
  }
  if (decided.decision.outcome === "retry") return recordEffect(run, { ...row, status: "failed" });
  recordEffect(run, { ...row, status: "failed" });
  throw new CadreError("settled_failed", `${decided.by} settled the call to ${row.tool} as failed.`);
}
