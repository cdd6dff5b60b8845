import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { changesOf, withoutArguments } from "../core/changes.js";
import type { RunEvent } from "../core/events.js";
import { hasEnded, type Run, usageSchema } from "../core/run.js";
import { answerOf, withoutPrivateNote } from "../core/wording.js";
import { resourcesOf } from "./resources.js";

/** Loose, since later releases may add fields, statuses and kinds. */
export const reportSchema = z.looseObject({
  id: z.string(),
  status: z.string().describe("queued, running, waiting, succeeded, failed or cancelled"),
  outcome: z.string().optional().describe("done or not_needed, for a run that succeeded"),
  changes: z.string().optional().describe("What the run has changed, or that it has changed nothing"),
  output: z.unknown(),
  error: z.looseObject({ code: z.string(), message: z.string() }).optional(),
  pending: z.array(z.looseObject({ id: z.string(), kind: z.string() })),
  effects: z.array(z.looseObject({ tool: z.string(), status: z.string() })),
  files: z.array(z.string()),
  resources: z.array(z.string()).optional().describe("The files, as resources of this server"),
  usage: usageSchema.loose(),
});

const COLLECT = "Collect it later with get_run. Do not start it again.";
const NOT_YOURS =
  "Only a person can decide, with those commands in the organisation's folder, or in Cadre's console. Tell the user.";
const SETTLE =
  "When that run has ended, settle this call with --retry: that collects it, and repeats nothing.";

function structured(run: Run) {
  const { id, status, outcome, output, error, pending, effects, files, usage } = run;
  const made = effects.map(({ args: _args, ...effect }) => effect);
  const failure = error && { error: { ...error, message: withoutPrivateNote(error.message) } };
  const changes = changesOf(withoutArguments(run));
  return {
    id,
    status,
    ...(outcome && { outcome }),
    changes,
    output,
    ...failure,
    pending,
    effects: made,
    files,
    ...(files.length > 0 && { resources: resourcesOf(run).map(({ uri }) => uri) }),
    usage,
  };
}

/** A run as a model gets it. One that has not ended is no error, since the model would only start another. */
export function reportOf(run: Run): CallToolResult {
  const advice = hasEnded(run.status) ? [] : [...(run.pending.length > 0 ? [NOT_YOURS] : []), COLLECT];
  const facts = structured(run);
  return {
    content: [
      { type: "text", text: [answerOf(run), ...advice].join("\n\n") },
      { type: "text", text: facts.changes },
    ],
    structuredContent: facts,
    isError: hasEnded(run.status) && run.status !== "succeeded",
  };
}

/**
 * A run as another Cadre gets it. That Cadre counts any result as done, and any plain error as having changed
 * nothing. A run that is neither is marked as an unknown outcome, which a person settles there.
 */
export function reportToCadre(run: Run, keyed: boolean): CallToolResult {
  // The caller's step takes all of the text as its output.
  if (run.status === "succeeded")
    return { ...reportOf(run), content: [{ type: "text", text: answerOf(run) }] };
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
