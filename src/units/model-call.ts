import { CadreError, failureOf, isCadreError, messageOf, prospectsOf } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Message, Model, ModelReply, ModelRequest } from "../core/model.js";
import { misfit } from "../core/schema-check.js";
import { readTextCalls } from "../core/text-calls.js";
import { emit, flag, type StepContext } from "../journal/context.js";
import { keys, type RecordedReply } from "../journal/kinds.js";
import { outlast } from "../journal/outage.js";
import { keepPrompt } from "../journal/prompts.js";
import { charge, stayUnderCap } from "../journal/spending.js";
import { type AnswerSource, streamAnswer } from "./answer-stream.js";
import { callSeeing } from "./sight.js";

/** How often a reply that cannot be used is sent back with its faults. */
export const REPAIRS = 2;

export const modelOf = ({ run, agent }: StepContext): Model => run.models.get(run.job.model ?? agent.model);

const keyOf = (ctx: StepContext, name: string) => keys.model(ctx.scope, name);

export const recordedReply = (ctx: StepContext, name: string): RecordedReply | undefined =>
  ctx.run.records.get(keyOf(ctx, name));

/** A step's context, which may say that the step's output will be the run's answer. */
type Caller = StepContext & { answers?: boolean };

/**
 * Recovers tool calls that a model wrote as text, or gives the fault for which that text goes back to it.
 * The text is kept: a server that could not read the calls cannot show them to the model again either.
 */
export function withTextCalls(reply: ModelReply, request: ModelRequest): ModelReply {
  if (!request.tools?.length || reply.toolCalls.length > 0 || reply.truncated) return reply;
  const found = readTextCalls(reply.text, request);
  if (!found) return reply;
  return "calls" in found
    ? { ...reply, toolCalls: found.calls, replay: undefined }
    : { ...reply, fault: found.fault };
}

/** Makes the call, traced and redacted. A reply that may be the run's answer streams to whoever listens for that. */
async function ask(ctx: Caller, model: Model, request: ModelRequest, answer?: AnswerSource) {
  const { run, agent, signal } = ctx;
  const draft = answer && ctx.answers ? run.draftAnswer() : undefined;
  const stream =
    answer && draft && streamAnswer(draft, answer, request, agent.tools.length + agent.skills.length > 0);
  let reply: ModelReply | undefined;
  try {
    const call = (shown: ModelRequest) => model.call(shown, signal, stream?.write);
    reply = withTextCalls(
      await run.trace.model(ctx, request, () => callSeeing(ctx, model, request, call)),
      request,
    );
    return run.redact(reply);
  } finally {
    stream?.end(reply);
  }
}

/**
 * One try at a model call, which lasts through an outage. Its reply is recorded under `name`, as `restate` gives it,
 * and from then on replayed.
 */
export async function callModel(
  ctx: Caller,
  name: string,
  request: Omit<ModelRequest, "agent">,
  answer?: AnswerSource,
  restate = (reply: ModelReply) => reply,
): Promise<RecordedReply> {
  const { run, agent, signal } = ctx;
  const recorded = recordedReply(ctx, name);
  if (recorded) return recorded;
  const call = keyOf(ctx, name);
  const model = modelOf(ctx);
  const source = { name: `model ${run.job.model ?? agent.model ?? "default"}`, address: model.address };
  const once = async () => {
    await stayUnderCap(ctx);
    const redacted = run.redact({ ...request, agent: agent.name });
    keepPrompt(ctx, name, redacted);
    emit(ctx, { type: "model.started", call, purpose: request.purpose });
    await run.writer.flush();
    try {
      const reply = await ask(ctx, model, redacted, answer);
      charge(ctx, reply);
      return restate(reply);
    } catch (caught) {
      const said = run.redact(messageOf(caught));
      const error = isCadreError(caught)
        ? new CadreError(caught.code, said, prospectsOf(caught))
        : new CadreError("model_refused", said);
      const ending = signal.aborted
        ? { status: "interrupted" as const }
        : { status: "failed" as const, error: failureOf(error, ctx.step) };
      emit(ctx, { type: "model.finished", call, ...ending });
      throw signal.reason ?? error;
    }
  };
  const {
    usage,
    model: used,
    provider,
    ...reply
  } = await outlast(ctx, source, () => run.budget.modelCall(signal, once));
  run.records.put(call, reply);
  const warning = run.budget.costWarning(used, usage.costUsd);
  if (warning) flag(ctx, warning);
  emit(ctx, { type: "model.finished", call, status: "succeeded", model: used, provider, usage });
  return reply;
}

/** A reply as text or, with a schema, as a value that fits it. */
export async function complete(
  ctx: Caller,
  name: string,
  request: Pick<ModelRequest, "purpose" | "messages"> & { schema?: JsonObject },
): Promise<Json> {
  const { schema } = request;
  const answer = request.purpose === "prompt" && !schema ? { fill: (text: string) => text } : undefined;
  let repair: Message[] = [];
  for (let tries = 0; ; tries++) {
    const asked = { ...request, messages: [...request.messages, ...repair] };
    const reply = await callModel(ctx, `${name}.${tries}`, asked, answer);
    const fault = faultIn(reply, schema);
    if (!fault) return schema ? (reply.value ?? null) : reply.text;
    if (tries === REPAIRS)
      throw new CadreError(
        schema ? "invalid_output" : "invalid_reply",
        `The model's reply cannot be used. ${fault}`,
      );
    repair = [
      { role: "assistant", text: reply.text, toolCalls: [], replay: reply.replay },
      { role: "user", text: `${fault} Reply again.` },
    ];
  }
}

export function faultIn(reply: RecordedReply, schema?: JsonObject): string | undefined {
  if (reply.fault) return reply.fault;
  if (reply.truncated) return "It was cut off at the token limit, so it must be shorter.";
  if (!schema) return reply.text.trim() ? undefined : "It was empty.";
  return reply.value === undefined ? "It held no JSON." : misfit(schema, reply.value);
}
