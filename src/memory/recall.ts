import { hashValue } from "../core/json.js";
import { ranked, scores } from "../core/rank.js";
import { userOf, usersScope } from "../core/user.js";
import type { StepContext } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import { type Entry, readEntries, SHARED } from "./entries.js";

/** This is about 600 tokens, since prompts are sized at three bytes a token. */
const BUDGET_BYTES = 1800;
const QUERY_CHARS = 4000;

const lineOf = ({ id, text }: Entry) => `[${id}] ${text}`;

/**
 * What an agent is given of the entries, and what it has no room for. Standing rules take no room, so none is ever
 * left out. Room that relevant entries leave goes to the newest, since "answer in German" shares no word with any task.
 */
export function choose(entries: Entry[], agent: string, user: string | undefined, texts: string[]) {
  const scopes = [SHARED, agent].flatMap((scope) => [scope, usersScope(scope, user)]);
  const visible = entries.filter(({ scope }) => scopes.includes(scope));
  const query = texts.map((text) => text.slice(0, QUERY_CHARS)).join("\n");
  const points = scores(
    visible.map(({ text }) => text),
    query,
  );
  const given: Entry[] = [];
  const leftOut: Entry[] = [];
  let room = BUDGET_BYTES;
  for (const entry of ranked(visible, points)) {
    const size = entry.standing ? 0 : Buffer.byteLength(lineOf(entry));
    (size > room ? leftOut : given).push(entry);
    if (size <= room) room -= size;
  }
  return { given, leftOut };
}

/** The lines that an agent recalls for a task. They are recorded, so that a resumed run reads the same. */
export async function recall({ run, agent }: StepContext, task: string): Promise<string[]> {
  const key = keys.recall(hashValue([agent.name, task], 16));
  const recorded = run.records.get(key);
  if (recorded) return recorded;
  const entries = await readEntries(run.store.documents);
  const user = userOf(run.job.context, run.settings.userKey);
  const { given } = choose(entries, agent.name, user, [task, run.job.request ?? ""]);
  return run.records.put(key, run.redact(given.map(lineOf)));
}
