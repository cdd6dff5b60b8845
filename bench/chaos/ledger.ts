import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A line of the MCP server's own log. */
export type Entry =
  | { type: "started"; pid: number; parent: number }
  | { type: "wrote"; tool: string; key: string; text: string }
  | { type: "died"; key: string; when: "before" | "after" }
  | { type: "refused"; key: string };

export const LEDGER = "ledger.jsonl";

/** What the server's `read` gives for a key. */
export const valueAt = (key: string): string => `<${key}>`;

/** One system call, so that a line is whole whichever process dies next. */
export function append(dir: string, entry: Entry): void {
  appendFileSync(join(dir, LEDGER), `${JSON.stringify(entry)}\n`);
}

export function readLedger(dir: string): Entry[] {
  const lines = readFileSync(join(dir, LEDGER), "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line) as Entry);
}

export const isWritten = (ledger: readonly Entry[], key: unknown): boolean =>
  ledger.some((entry) => entry.type === "wrote" && entry.key === key);
