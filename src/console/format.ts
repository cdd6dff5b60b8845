import type { RunSummary, Usage } from "../core/run.js";

export const count = (n: number): string => n.toLocaleString("en");
export const plural = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

export function cost(usd: number | null): string {
  if (usd === null) return "–";
  const digits = usd > 0 && usd < 0.1 ? 4 : 2;
  return `$${usd.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export const tokens = (usage: Pick<Usage, "inputTokens" | "outputTokens">): string =>
  count(usage.inputTokens + usage.outputTokens);

export function dateTime(iso: string, timeZone?: string): string {
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  return new Date(iso).toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit", timeZone });
}

/** To the second and with its zone, for comparing with another system's log. */
export const exactTime = (iso: string): string =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });

const relative = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function fromNow(iso: string): string {
  const ms = Date.parse(iso) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  if (unit) return relative.format(Math.round(ms / unit[1]), unit[0]);
  return ms > 5000 ? "in under a minute" : "just now";
}

export const titleOf = (run: Pick<RunSummary, "id" | "request" | "graph">): string =>
  (run.graph ?? run.request ?? run.id).slice(0, 300);

export const fileName = (path: string): string => path.split(/[\\/]/).at(-1) ?? path;

export const fileSize = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);
