import { CadreError, failureOf, isCadreError, messageOf } from "../../core/errors.js";
import { hashValue, type JsonObject, shorten } from "../../core/json.js";
import type { EffectRow } from "../../core/store.js";
import type { ToolContext } from "../../core/tool.js";
import { keepFiles } from "../../journal/files.js";
import { Halt, isWaiting } from "../../journal/halt.js";
import { emit, type Place } from "../../journal/place.js";
import { type Deed, deedKey } from "../../journal/records.js";
import type { Proposal } from "./approval.js";
import { recordEffect, waitForSettlement } from "./effects.js";
import { askPerson } from "./question.js";

const PREVIEW_CHARS = 200;
const PROGRESS_EVERY_MS = 250;

function contextFor(
  place: Place,
  name: string,
  { tool, effect }: Proposal,
  open: () => boolean,
): ToolContext {
  const { run, signal, agent } = place;
  const asked = new Map<string, number>();
  let progressedAt = 0;
  return {
    signal,
    effectKey: effect,
    runId: run.id,
    agent: agent.name,
    progress(message) {
      if (!open() || Date.now() - progressedAt < PROGRESS_EVERY_MS) return;
      progressedAt = Date.now();
      const call = deedKey(place.scope, name);
      emit(place, { type: "tool.progressed", call, message: shorten(run.redact(message), PREVIEW_CHARS) });
    },
    async ask(question) {
      // By its wording: if the tool asks something else when called again, the old answer must not reach it.
      const wording = hashValue(question, 12);
      asked.set(wording, (asked.get(wording) ?? 0) + 1);
      const answer = await askPerson(place, `${name}:${wording}:${asked.get(wording)}`, {
        ...question,
        tool: tool.name,
      });
      return "answer" in answer ? answer.answer : undefined;
    },
  };
}

/** The intent is on disk, under the current lease, before anything is sent. */
async function recordIntent(place: Place, id: string, { tool, args: proposed }: Proposal, args: JsonObject) {
  const { run, step, agent } = place;
  const before = run.effects.get(id);
  const first = { id, step, agent: agent.name, tool: tool.name, argsHash: hashValue(proposed) };
  const row = recordEffect(run, {
    ...first,
    ...before,
    args,
    status: "unknown",
    sent: (before?.sent ?? 0) + 1,
  });
  run.writer.draft.sync = true;
  await run.writer.flush();
  return { row, inDoubt: before?.status === "unknown" };
}

/** What to throw for a call that gave no result. Records its effect as failed only if that is certain. */
function judge(
  place: Place,
  { tool }: Proposal,
  error: unknown,
  intent?: { row: EffectRow; inDoubt: boolean },
): unknown {
  const { run, signal } = place;
  const lost = isCadreError(error) && (error.code === "connection_lost" || error.code === "timed_out");
  const message = shorten(run.redact(messageOf(error)), 2000);
  if (intent && !lost && !signal.aborted && !intent.inDoubt)
    recordEffect(run, { ...intent.row, status: "failed" });
  if (error instanceof Halt || signal.reason instanceof Halt) return signal.reason ?? error;
  if (intent && (lost || signal.aborted) && !tool.idempotent)
    return waitForSettlement(place, intent.row, message);
  if (!isCadreError(error)) return new CadreError("tool_failed", message);
  return new CadreError(error.code, message, {
    transient: lost || error.transient,
    retryAfterMs: error.retryAfterMs,
  });
}

/** The second half of the gate: intent recorded → call → result recorded. */
export async function send(place: Place, name: string, proposal: Proposal, args: JsonObject): Promise<Deed> {
  const { run, signal } = place;
  const { effect } = proposal;
  const ids = { call: deedKey(place.scope, name), tool: proposal.tool.name };
  emit(place, {
    type: "tool.started",
    ...ids,
    args: shorten(run.redact(JSON.stringify(args)), 2 * PREVIEW_CHARS),
    effect,
  });
  const intent = effect === undefined ? undefined : await recordIntent(place, effect, proposal, args);
  let open = true;
  try {
    const returned = await run.tools.call(
      ids.tool,
      args,
      contextFor(place, name, proposal, () => open),
    );
    const { output, text } = run.redact(returned);
    const files = await keepFiles(run, returned.files);
    const result = run.results.keep(output, text).id;
    if (intent) recordEffect(run, { ...intent.row, status: "done", result: { id: result, files } });
    emit(place, {
      type: "tool.finished",
      ...ids,
      status: "succeeded",
      result,
      preview: shorten(text, PREVIEW_CHARS),
    });
    return run.records.put(ids.call, { tool: ids.tool, effect, result, ...(files.length > 0 && { files }) });
  } catch (caught) {
    const error = judge(place, proposal, caught, intent);
    const status = isWaiting(error) ? "waiting" : signal.aborted ? "interrupted" : "failed";
    const failure = status === "failed" ? failureOf(error, place.step) : undefined;
    emit(place, { type: "tool.finished", ...ids, status, error: failure });
    throw error;
  } finally {
    open = false;
  }
}
