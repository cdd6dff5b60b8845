import { CadreError, failureOf, isCadreError, messageOf, prospectsOf } from "../core/errors.js";
import { hashValue, type JsonObject, shorten } from "../core/json.js";
import type { EffectRow } from "../core/store.js";
import type { ToolContext } from "../core/tool.js";
import { type ContextWith, emit, flag, type StepContext } from "../journal/context.js";
import { Halt, isWaiting } from "../journal/halt.js";
import { type CallRecord, keys } from "../journal/kinds.js";
import { portablePath } from "../journal/versions.js";
import { askPerson, questionId, suspend } from "../journal/wait.js";
import type { Admitted, Proposal } from "./approval.js";
import { alteration, resultWarnings } from "./doubts.js";
import { copiesFor, keepingFiles } from "./files.js";
import { recordEffect, settlement, shortfallOf } from "./outcomes.js";
import { workspaceOf } from "./workspace.js";

const PREVIEW_CHARS = 200;
/** Steps made from a run are proven against its calls, and a query may well be this long. */
const KEPT_ARGUMENT_CHARS = 8000;
const PROGRESS_EVERY_MS = 250;

function contextFor(
  ctx: ContextWith<"id" | "context" | "records" | "inbox" | "writer" | "redact">,
  name: string,
  { tool, effect }: Proposal,
  open: () => boolean,
): ToolContext {
  const { run, signal, agent } = ctx;
  const call = keys.call(ctx.scope, name);
  const asked = new Map<string, number>();
  let progressedAt = 0;
  return {
    signal,
    effectKey: effect,
    runId: run.id,
    agent: agent.name,
    context: run.context,
    progress(message) {
      if (!open() || Date.now() - progressedAt < PROGRESS_EVERY_MS) return;
      progressedAt = Date.now();
      emit(ctx, { type: "tool.progressed", call, message: shorten(run.redact(message), PREVIEW_CHARS) });
    },
    async ask(question) {
      // A question is known by its wording, so that an old answer cannot reach a tool that now asks another.
      const wording = hashValue(question, 12);
      asked.set(wording, (asked.get(wording) ?? 0) + 1);
      const label = `${name}:${wording}:${asked.get(wording)}`;
      const answer = await askPerson(ctx, label, { ...question, tool: tool.name }).catch((halt) => {
        if (open()) run.records.put(call, { tool: tool.name, effect, question: questionId(ctx, label) });
        throw halt;
      });
      return "answer" in answer ? answer.answer : undefined;
    },
  };
}

/** Puts the intent on disk, under the current lease. `inDoubt` says that an earlier sending may have worked. */
async function recordIntent(
  ctx: ContextWith<"effects" | "writer">,
  id: string,
  { tool, args: proposed }: Proposal,
  args: JsonObject,
) {
  const { run, step, agent } = ctx;
  const before = run.effects.get(id);
  const first = { id, step, agent: agent.name, tool: tool.name, argsHash: hashValue(proposed) };
  const row = recordEffect(ctx, {
    ...first,
    ...before,
    args,
    status: "unknown",
    sent: (before?.sent ?? 0) + 1,
    sentAt: new Date().toISOString(),
  });
  run.writer.draft.sync = true;
  await run.writer.flush();
  return { row, inDoubt: before?.status === "unknown" };
}

/** What to throw for a call that gave no result. Records its effect as failed only if that is certain. */
function judge(
  ctx: StepContext,
  { tool }: Proposal,
  error: unknown,
  intent?: { row: EffectRow; inDoubt: boolean },
): unknown {
  const { run, signal } = ctx;
  const lost = isCadreError(error) && (error.code === "connection_lost" || error.code === "timed_out");
  const message = shorten(run.redact(messageOf(error)), 2000);
  if (intent && !lost && !signal.aborted && !intent.inDoubt)
    recordEffect(ctx, { ...intent.row, status: "failed" });
  if (error instanceof Halt || signal.reason instanceof Halt) return signal.reason ?? error;
  if (intent && (lost || signal.aborted) && !tool.idempotent)
    return suspend(ctx, { item: settlement(ctx, tool, intent.row, message) });
  if (!isCadreError(error)) return new CadreError("tool_failed", message);
  return new CadreError(error.code, message, { ...prospectsOf(error), transient: lost || error.transient });
}

/** The second half of the gate: intent recorded → call → result recorded. */
export async function send(
  ctx: StepContext,
  name: string,
  proposal: Proposal,
  { args, files: bound }: Admitted,
): Promise<CallRecord> {
  const { run, signal } = ctx;
  const { tool, effect } = proposal;
  const copies = await copiesFor(ctx, tool, bound);
  const altered = alteration(tool, args, run.settings);
  if (altered) flag(ctx, `In a call to ${tool.name}, ${altered}`);
  const ids = { call: keys.call(ctx.scope, name), tool: tool.name };
  emit(ctx, {
    type: "tool.started",
    ...ids,
    args: shorten(run.redact(JSON.stringify(args)), 2 * PREVIEW_CHARS),
    effect,
  });
  const intent = effect === undefined ? undefined : await recordIntent(ctx, effect, proposal, args);
  // If this call kills the process, the next one keeps all that came before it, and can name it.
  if (!intent) await run.writer.flush();
  let open = true;
  let answered = false;
  try {
    const context = { ...contextFor(ctx, name, proposal, () => open), asRead: tool.readOnly, copies };
    const { returned, files, kept } = await keepingFiles(ctx, tool, args, async () => {
      const reply = await run.trace.tool(ctx, ids.tool, args, () =>
        run.tools.call(ids.tool, args, context, workspaceOf(ctx)),
      );
      answered = true;
      return reply;
    });
    const portable = (paths: string[] = []) => paths.map((path) => portablePath(run.settings.dir, path));
    const [folders, replaces] = [portable(returned.folders), portable(returned.replaces)];
    const redacted = run.redact(returned);
    for (const warning of resultWarnings(proposal, redacted, run.settings))
      flag(ctx, `${ids.tool}: ${warning}`);
    const { output, text } = redacted;
    if (returned.summary) run.results.noteSummary(output);
    const result = run.results.keep(output, text).id;
    if (intent) recordEffect(ctx, { ...intent.row, status: "done", result: { id: result, files } });
    if (effect && redacted.shortfall)
      run.records.put(keys.shortfall(effect), { message: redacted.shortfall });
    const short = shortfallOf(ctx, tool, effect);
    if (short) throw short;
    emit(ctx, {
      type: "tool.finished",
      ...ids,
      status: "succeeded",
      result,
      preview: shorten(text, PREVIEW_CHARS),
    });
    const { length } = effect ? "" : JSON.stringify(args);
    return run.records.put(ids.call, {
      tool: ids.tool,
      effect,
      result,
      ...(length > 2 * PREVIEW_CHARS && length <= KEPT_ARGUMENT_CHARS && { args: run.redact(args) }),
      kept,
      ...(files.length > 0 && { files }),
      ...(folders.length > 0 && { folders }),
      ...(replaces.length > 0 && { replaces }),
    });
  } catch (caught) {
    // A fault in keeping the result does not undo the call.
    const lost =
      answered &&
      intent &&
      new CadreError("connection_lost", `Its result was not kept: ${messageOf(caught)}`);
    const error = shortfallOf(ctx, tool, effect) ?? judge(ctx, proposal, lost || caught, intent);
    const status = isWaiting(error) ? "waiting" : signal.aborted ? "interrupted" : "failed";
    const failure = status === "failed" ? failureOf(error, ctx.step) : undefined;
    emit(ctx, { type: "tool.finished", ...ids, status, error: failure });
    throw error;
  } finally {
    open = false;
  }
}
