import { isObject } from "../core/json.js";
import type { Document } from "./document.js";

export interface Entry<T> {
  name: string;
  document: Document;
  /** `code`, or the folder that it was found under. */
  origin: string;
  /** Undefined if it could not be read. Its name still counts, so that one fault is not reported twice. */
  value: T | undefined;
}

export const originOf = (file: string): string => file.slice(0, file.indexOf("/"));

/** The name that a definition gives itself, however wrong the rest of it is. */
export function nameIn(definition: unknown, otherwise: string): string {
  return isObject(definition) && typeof definition.name === "string" ? definition.name : otherwise;
}

/** Entries by name. The first wins; a second from the same origin is a fault. */
export function register<E extends Entry<unknown>>(kind: string, entries: E[]): Map<string, E> {
  const named = new Map<string, E>();
  for (const entry of entries) {
    const first = named.get(entry.name);
    if (!first) {
      named.set(entry.name, entry);
    } else if (first.origin === entry.origin) {
      first.document.fault(
        ["name"],
        `The ${kind} in ${entry.document.name} is named "${entry.name}" too. Rename one.`,
      );
    } else {
      entry.document.needed = false;
      entry.document.faults.clear();
      entry.document.warnings.clear();
      if (first.origin !== "code")
        entry.document.fault(["name"], `${first.document.name} has the same name.`);
    }
  }
  return named;
}
