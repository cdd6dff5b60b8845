import { fillArguments, withoutBlanks } from "../core/arguments.js";
import { holdersOf, isCutShort } from "../core/data.js";
import { errorFrom, failureOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { toolName } from "../core/permissions.js";
import type { Author, Scope } from "../core/references.js";
import { handlesIn } from "../core/references.js";
import { flag, type StepContext } from "../journal/context.js";
import { passHalts } from "../journal/halt.js";
import { type CallRecord, keys } from "../journal/kinds.js";
import { outlast } from "../journal/outage.js";
import type { Result } from "../journal/results.js";
import { willRetry } from "../journal/retry.js";
import { waitFor } from "../journal/wait.js";
import { admit } from "./approval.js";
import { grantedTool } from "./grant.js";
import { effectKey } from "./ledger.js";
import { settle, shortfallOf } from "./outcomes.js";
import { send } from "./send.js";
import { sourceOfTool } from "./sources.js";

export interface Call {
  /** A name that no other call in its scope has, and that is the same after a restart. */
  name: string;
  tool: string;
  args: JsonObject;
  /** Who wrote the references in `args`, and what they can read. Absent if `args` is plain data. */
  references?: { author: Author; scope: Scope };
  /**
   * Set by a caller that retries this same call, to the number of this attempt. A failure that will be tried
   * again is then left unrecorded.
   */
  attempt?: number;
}

/** Whether a model has put stored data into `args` by reference. */
export const holdsHandle = (args: JsonObject): boolean => handlesIn(args).some(([root]) => root !== "run");

async function pass(ctx: StepContext, call: Call, claimed: CallRecord | undefined): Promise<CallRecord> {
  const { run } = ctx;
  const key = keys.call(ctx.scope, call.name);
  const tool = await grantedTool(ctx, toolName(call.tool));
  const { args, references } = call;
  const byModel = references?.author === "model";
  const written = byModel && tool.readOnly ? withoutBlanks(args, tool.inputSchema) : args;
  const filled = references
    ? fillArguments(written, tool.inputSchema, { ...references, reader: run.results })
    : written;
  // The key is recorded in the same tick as it is chosen, so that parallel calls get different occurrences.
  const effect = claimed?.effect ?? (tool.readOnly ? undefined : effectKey(ctx, tool.name, filled));
  if (effect && !claimed) run.records.put(key, { tool: tool.name, effect });
  const sent = effect === undefined ? undefined : run.effects.get(effect);
  const row = sent && sent.status !== "done" ? await settle(ctx, tool, sent) : sent;
  const short = shortfallOf(ctx, tool, effect);
  if (short) throw short;
  if (row?.result)
    return run.records.put(key, { tool: tool.name, effect, result: row.result.id, files: row.result.files });
  const carriesHandle = byModel ? holdsHandle(call.args) : ctx.givenHandle === true;
  const holders =
    byModel && references
      ? handlesIn(written).flatMap((path) => holdersOf(path, references.scope, run.results))
      : [];
  if (effect && holders.some(isCutShort))
    flag(ctx, `${tool.name} was given the rows of a result that was cut short.`);
  const proposal = {
    tool,
    args: row?.args ?? filled,
    effect,
    carriesHandle,
    byModel,
    name: call.name,
    written: references && { args: written, ...references },
  };
  const admitted = await admit(ctx, proposal);
  // Until its question is answered, the tool would only ask it again.
  const question = run.inbox.get(claimed?.question ?? "");
  if (question) await waitFor(ctx, { item: question });
  return outlast(ctx, sourceOfTool(run.settings, tool.name), () =>
    run.budget.toolCall(ctx.signal, () => send(ctx, call.name, proposal, admitted)),
  );
}

/**
 * The one way to a tool: granted → references filled in → arguments valid → allow, ask or deny → budget →
 * intent recorded → call → result recorded. A call that has finished for good is replayed, not made again.
 */
export async function callTool(ctx: StepContext, call: Call): Promise<Result & { files: string[] }> {
  const { run } = ctx;
  const key = keys.call(ctx.scope, call.name);
  let record = run.records.get(key);
  if (record?.error) throw errorFrom(record.error);
  try {
    if (record?.result === undefined) record = await pass(ctx, call, record);
  } catch (error) {
    passHalts(error, ctx.signal);
    const failure = run.redact(failureOf(error, ctx.step));
    if (call.attempt === undefined || !willRetry(error, call.attempt))
      run.records.put(key, { tool: call.tool, ...run.records.get(key), error: failure });
    throw error;
  }
  return { ...(await run.results.get(record.result ?? "")), files: record.files ?? [] };
}
