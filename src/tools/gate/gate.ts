import { errorFrom, failureOf } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { referencesIn } from "../../core/needs.js";
import { toolName } from "../../core/permissions.js";
import { type Author, expand, type Scope } from "../../core/references.js";
import type { Tool } from "../../core/tool.js";
import { isTransient, passHalts } from "../../journal/halt.js";
import type { Place } from "../../journal/place.js";
import { type Deed, deedKey } from "../../journal/records.js";
import type { Result } from "../../journal/results.js";
import { admit } from "./approval.js";
import { effectKey, settle } from "./effects.js";
import { grantedTool } from "./grant.js";
import { send } from "./send.js";

export interface Call {
  /** Tells it from the other calls in its scope, and is the same after a restart. */
  name: string;
  tool: string;
  args: JsonObject;
  /** Who wrote the references in `args`, and what they can read. Absent if `args` is plain data. */
  references?: { author: Author; scope: Scope };
  /** A fault that may pass is left unrecorded, since the caller will make this same call again. */
  willRetry?: boolean;
}

/** A table that is handed whole to a text argument arrives as its text. */
function fillIn({ run }: Place, tool: Tool, { args, references }: Call): JsonObject {
  if (!references) return args;
  const { properties } = tool.inputSchema;
  const entries = Object.entries(args).map(([name, written]) => {
    const value = expand(written, references.scope, references.author, run.results.textOf);
    const wanted = isObject(properties) && isObject(properties[name]) ? properties[name].type : undefined;
    const asText = wanted === "string" && typeof written === "string" && value !== null;
    return [name, asText ? run.results.textOf(value) : value];
  });
  return Object.fromEntries(entries);
}

/** Whether a model has put stored data into `args` by reference. */
export const holdsHandle = (args: JsonObject): boolean =>
  referencesIn(args, "model").some(([root]) => root !== "run");

async function pass(place: Place, call: Call, claimed: Deed | undefined): Promise<Deed> {
  const { run } = place;
  const key = deedKey(place.scope, call.name);
  const tool = await grantedTool(place, toolName(call.tool));
  const filled = fillIn(place, tool, call);
  // Claimed in the same tick as it is chosen, so that parallel calls get different occurrences.
  const effect = claimed?.effect ?? (tool.readOnly ? undefined : effectKey(place, tool.name, filled));
  if (effect && !claimed) run.records.put<Deed>(key, { tool: tool.name, effect });
  const sent = effect === undefined ? undefined : run.effects.get(effect);
  const row = sent && sent.status !== "done" ? settle(place, tool, sent) : sent;
  if (row?.result)
    return run.records.put(key, { tool: tool.name, effect, result: row.result.id, files: row.result.files });
  const byModel = call.references?.author === "model";
  const carriesHandle = byModel ? holdsHandle(call.args) : place.givenHandle === true;
  const proposal = { tool, args: row?.args ?? filled, effect, carriesHandle, byModel };
  const args = admit(place, proposal);
  return run.budget.toolCall(place.signal, () => send(place, call.name, proposal, args));
}

/**
 * The one way to a tool: granted → references filled in → arguments valid → allow, ask or deny → budget →
 * intent recorded → call → result recorded. A call that has finished for good is replayed, not made again.
 */
export async function callTool(place: Place, call: Call): Promise<Result & { files: string[] }> {
  const { run } = place;
  const key = deedKey(place.scope, call.name);
  let deed = run.records.get<Deed>(key);
  if (deed?.error) throw errorFrom(deed.error);
  try {
    if (deed?.result === undefined) deed = await pass(place, call, deed);
  } catch (error) {
    passHalts(error, place.signal);
    const failure = run.redact(failureOf(error, place.step));
    if (!(call.willRetry && isTransient(error)))
      run.records.put(key, { tool: call.tool, ...run.records.get<Deed>(key), error: failure });
    throw error;
  }
  await run.writer.flush();
  return { ...(await run.results.get(deed.result ?? "")), files: deed.files ?? [] };
}
