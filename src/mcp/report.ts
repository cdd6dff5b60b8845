import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { RunEvent } from "../core/events.js";
import { hasEnded, type Run, usageSchema } from "../core/run.js";
import { answerOf } from "../core/wording.js";

/** Loose, since later releases may add fields, statuses and kinds. */
export const reportSchema = z.looseObject({
  id: z.string(),
  status: z.string().describe("queued, running, waiting, succeeded, failed or cancelled"),
  output: z.unknown(),
  error: z.looseObject({ code: z.string(), message: z.string() }).optional(),
  pending: z.array(z.looseObject({ id: z.string(), kind: z.string() })),
  effects: z.array(z.looseObject({ tool: z.string(), status: z.string() })),
  files: z.array(z.string()),
  usage: usageSchema.loose(),
});

const COLLECT = "Collect it later with get_run. Do not start it again.";
const NOT_YOURS =
  "Only a person can decide, with those commands in the organisation's folder, or in Cadre's console. Tell the user.";
const SETTLE =
  "When that run has ended, settle this call with --retry: that collects it, and repeats nothing.";

function structured({ id, status, output, error, pending, effects, files, usage }: Run) {
  const made = effects.map(({ args: _args, ...effect }) => effect);
  return { id, status, output, ...(error && { error }), pending, effects: made, files, usage };
}

/** A run for a model, to which one that has not ended is no error: it would only start another. */
export function reportOf(run: Run): CallToolResult {
  const advice = hasEnded(run.status) ? [] : [...(run.pending.length > 0 ? [NOT_YOURS] : []), COLLECT];
  return {
    content: [{ type: "text", text: [answerOf(run), ...advice].join("\n\n") }],
    structuredContent: structured(run),
    isError: hasEnded(run.status) && run.status !== "succeeded",
  };
}

/**
 * A run for another Cadre, whose step counts any result as done, and any plain error as having changed
 * nothing. What is neither has an unknown outcome there, for a person to settle.
 */
export function reportToCadre(run: Run, keyed: boolean): CallToolResult {
  if (run.status === "succeeded") return reportOf(run);
  const open = !hasEnded(run.status);
  const unknown = keyed && (open || run.effects.some(({ status }) => status !== "failed"));
  return {
    content: [{ type: "text", text: [answerOf(run), ...(keyed && open ? [SETTLE] : [])].join("\n\n") }],
    structuredContent: structured(run),
    isError: true,
    ...(unknown && { _meta: { "cadre/outcome": "unknown" } }),
  };
}

/** The events that are worth a line of progress. */
export function progressLine(event: RunEvent): string | undefined {
  switch (event.type) {
    case "run.started":
      return `Run ${event.runId}`;
    case "step.started":
      return `${event.agent}: ${event.task ?? event.label}`;
    case "tool.started":
      return `${event.agent} calls ${event.tool}`;
    case "tool.progressed":
      return `${event.agent}: ${event.message}`;
    case "pending.raised":
      return `${event.agent} waits for a person`;
    default:
      return undefined;
  }
}
