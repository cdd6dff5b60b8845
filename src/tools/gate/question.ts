import type { Json } from "../../core/json.js";
import type { Question } from "../../core/tool.js";
import type { Place } from "../../journal/place.js";
import { pendingId } from "./approval.js";

export type Answer = { answer: Json } | { refusal: string } | { expired: true };

/** Puts a question to a person, once for each `name` in a scope. Halts the step until there is an answer. */
export async function askPerson(
  place: Place,
  name: string,
  question: Question & { tool?: string },
  timeoutMs?: number,
): Promise<Answer> {
  const { run, step, agent } = place;
  const id = pendingId(run.id, "question", place.scope, name);
  const raised = run.inbox.get(id);
  if (raised?.dueAt && !raised.decided && Date.parse(raised.dueAt) <= Date.now()) await run.inbox.expire(id);
  const decided = run.inbox.get(id)?.decided;
  if (!decided) {
    const dueAt = timeoutMs === undefined ? undefined : new Date(Date.now() + timeoutMs).toISOString();
    throw run.inbox.waitFor(
      raised ?? { id, kind: "question", step, agent: agent.name, dueAt, ...run.redact(question) },
    );
  }
  const { decision, by } = decided;
  if (decision.action === "answer") return { answer: decision.answer };
  if (decision.action !== "reject") return { expired: true };
  return { refusal: `${by} declined to answer${decision.reason ? `: ${decision.reason}` : "."}` };
}
