import { CadreError, failureOf, isCadreError, messageOf } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Message, Model, ModelReply, ModelRequest } from "../core/model.js";
import { misfit } from "../core/schema-check.js";
import { backoffMs, isTransient, pause, TRANSIENT_RETRIES } from "../journal/halt.js";
import { emit, type Place } from "../journal/place.js";

export type Said = Omit<ModelReply, "usage" | "model" | "provider">;

/** How often a reply that cannot be used is sent back with its faults. */
export const REPAIRS = 2;

export const modelOf = ({ run, agent }: Place): Model => run.models.get(run.job.model ?? agent.model);

const keyOf = (place: Place, name: string) => `${place.scope}!model:${name}`;

export const recordedReply = (place: Place, name: string): Said | undefined =>
  place.run.records.get(keyOf(place, name));

/** One try at a model call. Its reply is recorded under `name`, and from then on replayed. */
export async function callModel(
  place: Place,
  name: string,
  request: Omit<ModelRequest, "agent">,
): Promise<Said> {
  const { run, agent, signal } = place;
  const recorded = recordedReply(place, name);
  if (recorded) return recorded;
  const call = keyOf(place, name);
  const model = modelOf(place);
  const {
    usage,
    model: used,
    provider,
    ...said
  } = await run.budget.modelCall(signal, async () => {
    emit(place, { type: "model.started", call, purpose: request.purpose });
    try {
      return run.redact(await model.call(run.redact({ ...request, agent: agent.name }), signal));
    } catch (caught) {
      const { code = "model_refused", transient, retryAfterMs } = isCadreError(caught) ? caught : {};
      const error = new CadreError(code, run.redact(messageOf(caught)), { transient, retryAfterMs });
      const ending = signal.aborted
        ? { status: "interrupted" as const }
        : { status: "failed" as const, error: failureOf(error, place.step) };
      emit(place, { type: "model.finished", call, ...ending });
      throw signal.reason ?? error;
    }
  });
  run.records.put(call, said);
  emit(place, { type: "model.finished", call, status: "succeeded", model: used, provider, usage });
  await run.writer.flush();
  return said;
}

/** Announces a retry and waits for its turn. */
export async function backOff(
  place: Place,
  retry: number,
  error: unknown,
  delayMs = backoffMs(retry, error),
): Promise<void> {
  emit(place, { type: "step.retried", attempt: retry + 1, error: failureOf(error, place.step), delayMs });
  await pause(delayMs, place.signal);
}

/** Retries a fault that may pass, for a call that has no retry edge or step of its own. */
export async function patiently<T>(place: Place, call: (willRetry: boolean) => Promise<T>): Promise<T> {
  for (let retry = 1; ; retry++) {
    try {
      return await call(retry <= TRANSIENT_RETRIES);
    } catch (error) {
      if (!isTransient(error) || retry > TRANSIENT_RETRIES) throw error;
      await backOff(place, retry, error);
    }
  }
}

/** A reply as text or, with a schema, as a value that fits it. */
export async function complete(
  place: Place,
  name: string,
  request: Pick<ModelRequest, "purpose" | "messages"> & { schema?: JsonObject },
): Promise<Json> {
  const { schema } = request;
  let repair: Message[] = [];
  for (let tries = 0; ; tries++) {
    const said = await callModel(place, `${name}.${tries}`, {
      ...request,
      messages: [...request.messages, ...repair],
    });
    const fault = faultIn(said, schema);
    if (!fault) return schema ? (said.value ?? null) : said.text;
    if (tries === REPAIRS)
      throw new CadreError(
        schema ? "invalid_output" : "invalid_reply",
        `The model's reply cannot be used. ${fault}`,
      );
    repair = [
      { role: "assistant", text: said.text, toolCalls: [], replay: said.replay },
      { role: "user", text: `${fault} Reply again.` },
    ];
  }
}

export function faultIn(said: Said, schema?: JsonObject): string | undefined {
  if (said.truncated) return "It was cut off at the token limit, so it must be shorter.";
  if (!schema) return said.text.trim() ? undefined : "It was empty.";
  return said.value === undefined ? "It held no JSON." : misfit(schema, said.value);
}
