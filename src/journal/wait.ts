/*
 * The one durable wait. Work that cannot go on throws a halt, and holds no process. When a decision or a time
 * comes, the work runs again from its records, reaches the same wait, and this time gets past it.
 * `signals.ts` waits for an outside event in the same way.
 */

import { hashValue, type Json } from "../core/json.js";
import { type Address, noticeTimes } from "../core/people.js";
import type { Decided, PendingRow } from "../core/store.js";
import type { Question } from "../core/tool.js";
import type { ContextWith } from "./context.js";
import type { Halt } from "./halt.js";
import { keys } from "./kinds.js";

type Context = ContextWith<"inbox" | "writer">;

/** What a step waits for. It goes on when the item is decided or the time has come, whichever is first. */
export interface Wait {
  /** Its id must be the same each time that the work reaches this wait. */
  item?: Omit<PendingRow, "runId" | "step" | "agent" | "dueAt">;
  /** Milliseconds since 1970. An item keeps the deadline that it was first raised with. */
  until?: number;
}

export const pendingId = (...parts: unknown[]): string => hashValue(parts, 16);

/** Begins a wait that is known not to be over. Throw what this returns. */
export function suspend({ run, step, agent }: Context, { item, until }: Wait): Halt {
  if (!item) return run.inbox.suspend(undefined, until);
  const dueAt = until === undefined ? undefined : new Date(until).toISOString();
  // The run also wakes when a reminder or an escalation is due, since notices are sent as it goes back to waiting.
  const times = [...noticeTimes(run.inbox.get(item.id) ?? item), ...(until === undefined ? [] : [until])];
  const wakeAt = times.length > 0 ? Math.min(...times) : undefined;
  return run.inbox.suspend({ ...item, step, agent: agent.name, dueAt }, wakeAt);
}

/** Halts the step until the wait is over. Resolves to the decision, which is `expire` if the time came first. */
export async function waitFor(ctx: Context, wait: Wait): Promise<Decided> {
  const { inbox, writer } = ctx.run;
  const { item } = wait;
  const raised = item && inbox.get(item.id);
  const until = raised?.dueAt ? Date.parse(raised.dueAt) : wait.until;
  const due = until !== undefined && until <= Date.now();
  if (due && raised && !raised.decided) await inbox.expire(raised.id);
  const decided = item && inbox.get(item.id)?.decided;
  if (item ? !decided : !due) throw suspend(ctx, { item, until });
  writer.wake(ctx.step);
  return decided ?? { decision: { action: "expire" }, by: "cadre", at: Date.now() };
}

/** Waits until the time that `choose` gives on the first visit, and resolves to it. Both times are the run's own. */
export async function waitForTime(
  ctx: ContextWith<"inbox" | "writer" | "records" | "job" | "createdAt">,
  choose: (now: number) => number,
): Promise<number> {
  const { records, job, createdAt } = ctx.run;
  // A run that was given `now` has a clock of its own, which began at that time.
  const ahead = job.now ? Date.parse(job.now) - createdAt : 0;
  const key = keys.wait(ctx.scope);
  const { at } = records.get(key) ?? records.put(key, { at: choose(Date.now() + ahead) });
  if (!job.dryRun) await waitFor(ctx, { until: at - ahead });
  return at;
}

export type Answer = { answer: Json } | { refusal: string } | { expired: true };

export const questionId = ({ run, scope }: ContextWith<"id">, name: string): string =>
  pendingId(run.id, "question", scope, name);

/** Puts a question to a person, once for each `name` in a scope, and waits for the answer. */
export async function askPerson(
  ctx: ContextWith<"inbox" | "writer" | "id" | "redact">,
  name: string,
  question: Question & Address & Pick<PendingRow, "tool" | "files">,
  timeoutMs?: number,
): Promise<Answer> {
  const item = { id: questionId(ctx, name), kind: "question" as const, ...ctx.run.redact(question) };
  const until = timeoutMs === undefined ? undefined : Date.now() + timeoutMs;
  const { decision, by } = await waitFor(ctx, { item, until });
  if (decision.action === "answer") return { answer: decision.answer };
  if (decision.action !== "reject") return { expired: true };
  return { refusal: `${by} declined to answer${decision.reason ? `: ${decision.reason}` : "."}` };
}
