// An effect is `unknown` from its intent until something proves that it is `done` or has `failed`.

import { lightened, SMALL_ARGUMENTS } from "../core/abridge.js";
import { CadreError } from "../core/errors.js";
import type { EffectRow } from "../core/store.js";
import type { Tool } from "../core/tool.js";
import type { ContextWith, StepContext } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import { pendingId, type Wait, waitFor } from "../journal/wait.js";
import { decidersFor } from "./approvers.js";
import { messageIdFor } from "./mail.js";

export function recordEffect({ run }: ContextWith<"effects" | "writer">, row: EffectRow): EffectRow {
  const large = row.status === "done" && JSON.stringify(row.args).length > SMALL_ARGUMENTS;
  run.effects.set(row.id, large ? lightened(row) : row);
  run.writer.draft.effects.push(row);
  return row;
}

/** The error for an effect that is done, and did not do what it was for. Every try at it fails with the same one. */
export function shortfallOf(
  { run }: ContextWith<"records">,
  tool: Tool,
  effect = "",
): CadreError | undefined {
  const short = run.records.get(keys.shortfall(effect));
  return short && new CadreError("tool_failed", `${tool.name} did only a part of its work: ${short.message}`);
}

/** The item that asks a person what came of the latest sending of an effect. It is for the call's approvers, if it has any. */
export function settlement(
  ctx: StepContext,
  tool: Tool,
  row: EffectRow,
  cause: string,
): NonNullable<Wait["item"]> {
  const { id, sent, sentAt, args } = row;
  const reason = `${cause} It may or may not have happened.`;
  return {
    id: pendingId(ctx.run.id, "unknown", id, sent),
    kind: "unknown_outcome",
    tool: row.tool,
    args,
    reason,
    sentAt,
    messageId: messageIdFor(ctx.run.settings, row.tool, id),
    ...decidersFor(ctx, tool, args),
  };
}

/** An effect whose outcome is unknown is sent again only if its tool is idempotent, or a person says so. */
export async function settle(ctx: StepContext, tool: Tool, row: EffectRow): Promise<EffectRow> {
  const { run } = ctx;
  const item = settlement(ctx, tool, row, "The run stopped while this call was under way.");
  const inDoubt = row.status === "unknown" && !tool.idempotent;
  const { decision, by } = (inDoubt ? await waitFor(ctx, { item }) : run.inbox.get(item.id)?.decided) ?? {};
  if (decision?.action !== "settle") return row;
  if (decision.outcome === "done") {
    const { id } = run.results.keep(`${by} confirmed that the call to ${row.tool} went through.`);
    return recordEffect(ctx, { ...row, status: "done", result: { id, files: [] } });
  }
  const failed = recordEffect(ctx, { ...row, status: "failed" });
  if (decision.outcome === "retry") return failed;
  throw new CadreError("settled_failed", `${by} settled the call to ${row.tool} as failed.`);
}
