import { stripVTControlCharacters } from "node:util";

// Controls other than tab and newline, and the marks that reorder text on a line.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** `text` with nothing in it that a terminal would obey. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(UNSAFE, "");
}

/** JSON that is safe on a terminal and still parses to exactly `value`. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, escaped);
}

export function writeJson(value: unknown): void {
  process.stdout.write(`${toJson(value ?? null, 2)}\n`);
}

/** A result, on stdout. */
export function write(text: string): void {
  if (text !== "") process.stdout.write(`${plain(text).replace(/\n$/, "")}\n`);
}

/** Progress or advice, on stderr. */
export function note(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

/** Ends the process, once what was written has left it. */
export async function exit(status?: number): Promise<never> {
  const flushed = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write("", done));
  await Promise.all([process.stdout, process.stderr].map(flushed));
  process.exit(status ?? process.exitCode);
}
