import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A line of the MCP server's own log. */
export type Entry =
  | { type: "started"; pid: number; parent: number }
  | { type: "wrote"; tool: string; key: string; text: string }
  | { type: "died"; key: string; when: "before" | "after" }
  | { type: "timed out"; key: string; when: "before" | "after" }
  | { type: "down"; key: string }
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

/** While this file exists, the server refuses the write with this key, or the model the task with it. */
export const outageFile = (dir: string, key: string): string => join(dir, `down-${key}`);

/** Whether a call meets an outage, which is then logged. */
export function meetsOutage(dir: string, key: string): boolean {
  if (!existsSync(outageFile(dir, key))) return false;
  append(dir, { type: "down", key });
  return true;
}

export const isWritten = (ledger: readonly Entry[], key: unknown): boolean =>
  ledger.some((entry) => entry.type === "wrote" && entry.key === key);
