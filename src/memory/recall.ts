import { hashValue } from "../core/json.js";
import type { Place } from "../journal/place.js";
import { words } from "../servers/knowledge/terms.js";
import { type Entry, readEntries, SHARED } from "./entries.js";

/** About 600 tokens, at the three bytes a token that prompts are sized by. */
const BUDGET_BYTES = 1800;
const QUERY_CHARS = 4000;

/** "Reports", "reported" and "reporting" are one term. */
const termsOf = (text: string) =>
  new Set(words(text).map((word) => word.replace(/(?<=^[a-z]{3,})(ing|ed|es|e|s)$/, "")));

/** Best first, by BM25 with each term counted once. Entries that score the same keep their order. */
function ranked(entries: Entry[], query: string): Entry[] {
  const wanted = termsOf(query);
  const holders = new Map<string, number>();
  const matches = entries.map((entry) => {
    const terms = termsOf(entry.text);
    const shared = [...terms].filter((term) => wanted.has(term));
    for (const term of shared) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { entry, shared, size: terms.size };
  });
  const usualSize = matches.reduce((sum, { size }) => sum + size, 0) / matches.length || 1;
  const rarity = (term: string) => Math.log((entries.length + 1) / ((holders.get(term) ?? 0) + 0.5));
  return matches
    .map(({ entry, shared, size }) => ({
      entry,
      score: shared.reduce((sum, term) => sum + rarity(term), 0) / (1.3 + (0.9 * size) / usualSize),
    }))
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

/**
 * The lines that an agent recalls for a task. Room that relevant entries leave goes to the newest, since
 * "answer in German" shares no word with any task. It is recorded, so that a resumed run reads the same.
 */
export async function recall({ run, agent }: Place, task: string): Promise<string[]> {
  const key = `!recall:${hashValue([agent.name, task], 16)}`;
  const recorded = run.records.get<string[]>(key);
  if (recorded) return recorded;
  const entries = await readEntries(run.store.documents);
  const visible = entries.filter(({ scope }) => scope === SHARED || scope === agent.name);
  const query = [task, run.job.request ?? ""].map((text) => text.slice(0, QUERY_CHARS)).join("\n");
  const lines: string[] = [];
  let room = BUDGET_BYTES;
  for (const { id, text } of ranked(visible, query)) {
    const line = `[${id}] ${text}`;
    if (Buffer.byteLength(line) > room) continue;
    room -= Buffer.byteLength(line);
    lines.push(line);
  }
  return run.records.put(key, run.redact(lines));
}
