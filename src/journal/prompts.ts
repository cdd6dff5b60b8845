// What a run's models were sent. A message is stored as a result, so one that is sent in many calls is stored once.
import { CadreError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { ModelRequest } from "../core/model.js";
import type { ModelCall } from "../core/model-call.js";
import type { Store } from "../core/store.js";
import type { ContextWith } from "./context.js";
import { keys, type PromptRecord, readKey } from "./kinds.js";
import type { Records } from "./records.js";
import { readResult } from "./results.js";

type Prompt = NonNullable<ModelCall["prompt"]>;

/** Each scope's latest prompt. A loop's next one begins with it, and so is stored as what it adds. */
const latest = new WeakMap<Records, Map<string, { name: string; ids: string[] }>>();

/** The request must have been redacted. */
export function keepPrompt(
  { run, scope }: ContextWith<"records" | "results">,
  name: string,
  { messages, tools = [] }: ModelRequest,
): void {
  const ids = messages.map((message) => {
    const toolCalls =
      message.role === "assistant" ? message.toolCalls.map(({ name, args }) => ({ name, args })) : [];
    return run.results.file({
      role: message.role,
      text: message.text,
      ...(toolCalls.length > 0 && { toolCalls }),
    } as Json);
  });
  const scopes = latest.get(run.records) ?? new Map<string, { name: string; ids: string[] }>();
  const last = scopes.get(scope);
  latest.set(run.records, scopes.set(scope, { name, ids }));
  const key = keys.prompt(scope, name);
  // A call that is tried again is stored whole, so that no record can come to stand after itself.
  const goesOn = last && !run.records.get(key) && last.ids.every((id, index) => id === ids[index]);
  run.records.put(key, {
    ...(goesOn ? { after: last.name, messages: ids.slice(last.ids.length) } : { messages: ids }),
    tools: tools.map((tool) => tool.name),
  });
}

async function readPrompt(
  store: Store,
  runId: string,
  scope: string,
  name: string,
): Promise<PromptRecord | undefined> {
  const key = keys.prompt(scope, name);
  const record = (await store.records(runId, key)).get(key) as PromptRecord | undefined;
  if (record?.after === undefined) return record;
  const before = await readPrompt(store, runId, scope, record.after);
  return { ...record, messages: [...(before?.messages ?? []), ...record.messages] };
}

/** `call` is the id that the call's events give. */
export async function readModelCall(store: Store, runId: string, call: string): Promise<ModelCall> {
  const { kind, scope, name = "" } = readKey(call);
  const answered = keys.model(scope, name);
  const [sent, reply] = await Promise.all([
    readPrompt(store, runId, scope, name),
    store.records(runId, answered).then((found) => found.get(answered) as ModelCall["reply"]),
  ]);
  if (kind !== keys.model || !(sent ?? reply))
    throw new CadreError("not_found", `The run ${runId} has no record of the model call "${call}".`);
  const read = async (id: string) => (await readResult(store, runId, id)).output as Prompt[number];
  return {
    prompt: sent && (await Promise.all(sent.messages.map(read))),
    tools: sent?.tools ?? [],
    reply: reply && {
      text: reply.text,
      toolCalls: reply.toolCalls?.map(({ name, args }) => ({ name, args })),
    },
  };
}
