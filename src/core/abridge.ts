import { asText, hashValue, shorten } from "./json.js";
import type { EffectRow } from "./store.js";

/** An effect of up to this many characters of JSON is always held and shown whole. */
export const SMALL_ARGUMENTS = 64_000;
const KEPT_CHARS = 8000;

/** An effect that is done is never sent again, so the beginning of each long argument is enough to have in memory. */
export function lightened(row: EffectRow): EffectRow {
  if (row.status !== "done") return row;
  const args = Object.entries(row.args).map(([name, value]) => {
    const text = asText(value);
    // A piece of a string keeps the whole of it in memory, and a copy does not.
    return [name, text.length > KEPT_CHARS ? structuredClone(shorten(text, KEPT_CHARS)) : value];
  });
  return { ...row, args: Object.fromEntries(args), sentHash: hashValue(row.args) };
}
