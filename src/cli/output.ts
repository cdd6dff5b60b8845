import { stripVTControlCharacters } from "node:util";
import { spelt, UNSAFE } from "../core/invisible.js";

/** `text` with nothing in it that a terminal would obey. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(UNSAFE, "");
}

/** JSON that is safe on a terminal and still parses to exactly `value`. */
export function toJson(value: unknown, indent?: number): string {
  return spelt(JSON.stringify(value, null, indent));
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
  if (text !== "") process.stderr.write(`${plain(text)}\n`);
}

/** A terminal that can redraw what it shows. */
export const isScreen = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== "dumb";

/** The width to fit lines to. Lines that go to a file or a pipe are not cut. */
export const widthOf = (stream: NodeJS.WriteStream): number =>
  stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY;

/** Ends the process, once what was written has left it. */
export async function exit(status?: number): Promise<never> {
  const flushed = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write("", done));
  await Promise.all([process.stdout, process.stderr].map(flushed));
  process.exit(status ?? process.exitCode);
}
