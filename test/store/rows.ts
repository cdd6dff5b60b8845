import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import type { RunEvent } from "../../src/core/events.js";
import type { EffectRow, NewRun, PendingRow, Store } from "../../src/core/store.js";

export const newRun = (id: string, fields: Partial<NewRun> = {}): NewRun => ({
  id,
  agent: "director",
  copy: "copy-1",
  rerunOf: null,
  createdAt: 1000,
  status: "queued",
  usage: { modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: null },
  activeMs: 0,
  output: null,
  error: null,
  wakeAt: null,
  finishedAt: null,
  job: { request: "Count the stock." },
  ...fields,
});

export const event = (runId: string, seq: number, message = "Look here."): RunEvent => ({
  type: "run.flagged",
  message,
  runId,
  seq,
  at: "2026-01-05T08:00:00.123Z",
  step: "stock/read",
  agent: "clerk",
});

export const effect = (id: string, fields: Partial<EffectRow> = {}): EffectRow => ({
  id,
  step: "send",
  agent: "mailer",
  tool: "mail.send",
  args: { to: "board@example.com" },
  status: "unknown",
  argsHash: "hash",
  sent: 1,
  ...fields,
});

export const question = (runId: string, id: string, text = "Go on?"): PendingRow => ({
  id,
  runId,
  kind: "question",
  step: "ask",
  agent: "director",
  question: text,
});

export const answered = { decision: { action: "answer", answer: "yes" }, by: "ada", at: 2000 } as const;

export async function started(store: Store, id: string, fields: Partial<NewRun> = {}) {
  await store.createRun(newRun(id, fields), () => "{}");
  return (await store.claim(id, "first", 60_000))!;
}

export async function putCheckpoint(store: Store, runId: string, note: string) {
  const checkpoint = { ...emptyCheckpoint(), channel_values: { note }, channel_versions: { note: 1 } };
  const checkpointer = await store.checkpointer();
  const config = await checkpointer.put(
    { configurable: { thread_id: runId, checkpoint_ns: "stock" } },
    checkpoint,
    { source: "loop", step: 0, parents: {} },
    { note: 1 },
  );
  await checkpointer.putWrites(config, [["note", note]], "task");
}

export const getCheckpoint = async (store: Store, runId: string) =>
  (await store.checkpointer()).getTuple({ configurable: { thread_id: runId, checkpoint_ns: "stock" } });
