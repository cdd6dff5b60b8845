import { shorten } from "../../core/json.js";
import type { Usage } from "../../core/run.js";
import { plain } from "../output.js";

/** The start of `text`, on one line. */
export const oneLine = (text: string, length = 200): string =>
  shorten(
    plain(text.slice(0, length * 10))
      .replace(/\s+/g, " ")
      .trim(),
    length,
  );

const grouped = (number: number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

export const count = (number: number, noun: string): string =>
  `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

export const indent = (text: string, by = "  "): string => text.replace(/^(?=.)/gm, by);

/** A heading over its lines; nothing if there are none. */
export const section = (heading: string, lines: string[]): string =>
  lines.length === 0 ? "" : `${heading}\n${indent(lines.join("\n"))}`;

export const paragraphs = (...parts: (string | undefined | false)[]): string =>
  parts.filter(Boolean).join("\n\n");

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)}s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes}m ${Math.floor(ms / 1000) % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

/** As `2027-01-04 08:00:00`, in this machine's zone unless one is given. */
export const time = (iso: string, timeZone?: string): string =>
  new Date(iso).toLocaleString("sv-SE", { timeZone });

export function spending({ modelCalls, inputTokens, outputTokens, costUsd }: Usage): string {
  if (modelCalls === 0) return "no model calls";
  const cost = costUsd === null ? [] : [`$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`];
  return [count(modelCalls, "model call"), count(inputTokens + outputTokens, "token"), ...cost].join(", ");
}
