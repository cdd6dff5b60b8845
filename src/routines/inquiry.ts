import { z } from "zod";
import { issuesIn } from "../core/calls.js";
import { CadreError, errorFrom, failureOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Message, Model, ModelReply, ModelRequest } from "../core/model.js";
import type { RunRow } from "../core/store.js";
import { delayAfter, pause, willRetry } from "../journal/retry.js";
import type { Redact } from "../journal/secrets.js";
import type { Setup } from "../runs/company.js";

const TRIES = 3;

/** The inputs that a model finds in a run, each with the value that it had there. */
export const inputsSchema = <Value extends z.ZodType>(value: Value) =>
  z
    .array(z.object({ name: z.string().regex(/^[a-z][a-z0-9_]*$/), description: z.string(), value }))
    .default([]);

/** Endpoints differ in the constraints that they take, so they get the shape alone and code checks the rest. */
function shapeOf(schema: z.ZodType): JsonObject {
  const constraints = [
    "$schema",
    "pattern",
    "propertyNames",
    "default",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
  ];
  return JSON.parse(JSON.stringify(z.toJSONSchema(schema)), (key, value) =>
    constraints.includes(key) ? undefined : value,
  );
}

async function ask(model: Model, request: ModelRequest, redact: Redact): Promise<ModelReply> {
  const { signal } = new AbortController();
  for (let retry = 1; ; retry++) {
    try {
      return redact(await model.call(request, signal));
    } catch (error) {
      if (!willRetry(error, retry)) throw errorFrom(redact(failureOf(error, "")));
      await pause(delayAfter(error, retry), signal);
    }
  }
}

export interface Inquiry<Reply, Made> {
  system: string;
  /** The record of the work, in about `room` characters. */
  record(room: number): string;
  schema: z.ZodType<Reply>;
  /** What a reply leads to, or the fault to send back. */
  use(reply: Reply): Promise<Made | string>;
}

/** Asks an agent's own model to propose something from a run, and sends faults back a bounded number of times. */
export async function inquire<Reply, Made extends object>(
  { models, redact, organisation }: Setup,
  { agent, row }: { agent: string; row: RunRow },
  { system, record, schema, use }: Inquiry<Reply, Made>,
): Promise<Made> {
  const model = models.get(row.job.model ?? organisation.agents[agent]?.model);
  const wanted = shapeOf(schema);
  const opening: Message[] = [
    { role: "system", text: system },
    { role: "user", text: record(model.contextTokens / 2) },
  ];
  let repair: Message[] = [];
  for (let tries = 1; ; tries++) {
    const messages = redact([...opening, ...repair]);
    const reply = await ask(model, { agent, purpose: "prompt", messages, schema: wanted }, redact);
    const parsed = schema.safeParse(reply.value);
    const made = parsed.success ? await use(parsed.data) : issuesIn(parsed.error);
    if (typeof made !== "string") return made;
    if (tries === TRIES)
      throw new CadreError("invalid_reply", `The model gave no usable draft in ${TRIES} tries. ${made}`);
    repair = [
      { role: "assistant", text: reply.text, toolCalls: [], replay: reply.replay },
      { role: "user", text: `That cannot be used. ${made}\nReply with the whole of it again.` },
    ];
  }
}
