// What a run's models were sent. A message is stored as a result, so one that is sent in many calls is stored once.
import { CadreError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { ModelRequest } from "../core/model.js";
import type { ModelCall } from "../core/model-call.js";
import type { Store } from "../core/store.js";
import type { ContextWith } from "./context.js";
import { keys, type PromptRecord, readKey } from "./kinds.js";
import { readResult } from "./results.js";

type Prompt = NonNullable<ModelCall["prompt"]>;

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
  run.records.put(keys.prompt(scope, name), { messages: ids, tools: tools.map((tool) => tool.name) });
}

/** `call` is the id that the call's events give. */
export async function readModelCall(store: Store, runId: string, call: string): Promise<ModelCall> {
  const { kind, scope, name } = readKey(call);
  const [asked, answered] = [keys.prompt(scope, name), keys.model(scope, name)];
  const [sent, reply] = await Promise.all([
    store.records(runId, asked).then((found) => found.get(asked) as PromptRecord | undefined),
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
