import { CadreError } from "../core/errors.js";
import { asText, type JsonObject } from "../core/json.js";
import { matchesTool } from "../core/permissions.js";
import type { Intercept, Tool, ToolResult } from "../core/tool.js";
import type { Case, Reply } from "./cases.js";
import type { CaseClock } from "./clock.js";
import { fits } from "./match.js";

export interface Call {
  tool: string;
  args: JsonObject;
  /** The tool is not known to be read-only. */
  effect: boolean;
  /** The tool itself was called. Otherwise the call was captured. */
  real: boolean;
  succeeded: boolean;
  /** How long the run had waited before this call, in milliseconds. */
  waitedMs: number;
}

function replyTo({ replies }: Case, call: Call): Reply | undefined {
  return Object.entries(replies)
    .flatMap(([tool, list]) => list.map((reply) => ({ ...reply, tool })))
    .find((reply) => fits(reply, call));
}

function inPlaceOf(tool: Tool, reply: Reply | undefined): ToolResult {
  if (reply?.error) throw new CadreError("tool_failed", `${tool.name} failed: ${reply.error}`);
  if (!reply && tool.readOnly) {
    const message = `${tool.name} reaches outside, and this case has no reply that fits the call.`;
    throw new CadreError("tool_failed", message);
  }
  const text = reply?.text ?? asText(reply?.output ?? "Done.");
  return { output: reply?.output ?? text, text, files: [] };
}

/** Notes every call in `calls`. Only local reads, and the tools that the case lists as `real`, reach their tool. */
export function capture(given: Case, calls: Call[], clock: Pick<CaseClock, "waitedMs">): Intercept {
  return async ({ tool, args }, proceed) => {
    const { waitedMs } = clock;
    const call = { tool: tool.name, args, effect: !tool.readOnly, real: false, succeeded: false, waitedMs };
    calls.push(call);
    const reply = replyTo(given, call);
    call.real = !reply && ((tool.readOnly && !tool.openWorld) || matchesTool(given.real, tool.name));
    const result = call.real ? await proceed() : inPlaceOf(tool, reply);
    call.succeeded = true;
    return result;
  };
}
