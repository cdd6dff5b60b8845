// The custom code that a user could add to any framework, so that no model reads or types a long result.
// Such a result is kept for the run, and a placeholder stands for it until a tool's arguments are filled in.
import { AsyncLocalStorage } from "node:async_hooks";

const LONG_CHARS = 300;
const PREVIEW_CHARS = 60;
const PLACEHOLDER = /\{\{(\w+)(?:\.(\w+))?\}\}/g;

const kept = new AsyncLocalStorage<Map<string, string>>();

/** Added to the prompt of an agent that writes. */
export const PLACEHOLDER_RULE =
  "In arguments, write {{NAME}} for a result, or {{NAME.COLUMN}} to repeat the call for each of its rows.";

/** Outside this, the other functions change nothing. */
export const withPlaceholders = <T>(run: () => T): T => kept.run(new Map(), run);

/** What a model is shown of a result. */
export function keep(name: string, text: string): string {
  const results = kept.getStore();
  if (!results || text.length < LONG_CHARS) return text;
  results.set(name, text);
  return `{{${name}}} holds: ${text.slice(0, PREVIEW_CHARS)}…`;
}

/** Makes a call with its placeholders filled in, once for each row if it names a column. */
export async function callFilled(args: Record<string, string>, call: (args: object) => Promise<string>) {
  const results = kept.getStore() ?? new Map<string, string>();
  const list = [...JSON.stringify(args).matchAll(PLACEHOLDER)].find(([, , column]) => column)?.[1];
  const rows: Record<string, string>[] = list ? JSON.parse(results.get(list) ?? "[]") : [{}];
  const replies = await Promise.all(
    rows.map((row) => {
      const fill = (text: string) =>
        text.replace(
          PLACEHOLDER,
          (whole, name, column) => (column ? row[column] : results.get(name)) ?? whole,
        );
      return call(Object.fromEntries(Object.entries(args).map(([field, text]) => [field, fill(text)])));
    }),
  );
  return [...new Set(replies)].join("\n");
}
