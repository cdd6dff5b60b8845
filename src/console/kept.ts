import { useMemo } from "preact/hooks";
import { useWindowValue } from "./hooks.js";

const PREFIX = "cadre.kept.";
const KEPT_MS = 30 * 86_400_000;

/** What a person has typed or chosen and not yet sent. It outlasts a reload, and all tabs share it. */
export function kept<T>(key: string): T | undefined {
  return JSON.parse(localStorage.getItem(PREFIX + key) ?? "{}").value;
}

/** `undefined` forgets it. */
export function keep(key: string, value: unknown): void {
  if (value === undefined) localStorage.removeItem(PREFIX + key);
  else localStorage.setItem(PREFIX + key, JSON.stringify({ value, at: Date.now() }));
  // A browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}

/** Like `useState`, for a value that is kept. */
export function useKept<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  const read = () => localStorage.getItem(PREFIX + key);
  useWindowValue("storage", read, key);
  const value = useMemo(() => kept<T>(key) ?? initial, [key, read()]);
  return [value, (next) => keep(key, next)];
}

/** By default, forgets only what has not been touched for a month. */
export function forgetKept(before = Date.now() - KEPT_MS): void {
  for (const [key, text] of Object.entries(localStorage)) {
    if (key.startsWith(PREFIX) && JSON.parse(text).at <= before) localStorage.removeItem(key);
  }
}
