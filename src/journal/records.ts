import type { Json } from "../core/json.js";
import type { Store } from "../core/store.js";
import { type CallRecord, type Key, type Kind, keyOf, keys, readKey } from "./kinds.js";

/** A record, with its key taken apart. */
export interface Entry<T = unknown> extends ReturnType<typeof readKey> {
  value: T;
}

/** All that a run has finished, in memory. Work that is recorded here is replayed and never done again. */
export class Records {
  private readonly byKey = new Map<string, Entry>();
  /** For each scope, the calls in it or below it that are effects or made files. */
  private readonly calls = new Map<string, Set<Key<CallRecord>>>();
  /** For each effect, the calls that have taken its key. */
  private readonly claims = new Map<string, Set<Key<CallRecord>>>();
  private readonly write: (key: string, value: Json) => void;

  constructor(stored: Map<string, Json>, write: Records["write"] = () => {}) {
    this.write = write;
    for (const [key, value] of stored) {
      // The first release did not shorten long names. A value that was written since is the newer one.
      const parts = readKey(key);
      const today = parts.kind ? keyOf(parts.scope, parts.kind.tag, parts.name) : key;
      if (today === key || !stored.has(today)) this.hold(today, { ...parts, value });
    }
  }

  get<T>(key: Key<T>): T | undefined {
    return this.byKey.get(key)?.value as T | undefined;
  }

  put<T>(key: Key<T>, value: NoInfer<T>): T {
    this.hold(key, { ...readKey(key), value });
    this.write(key, value as Json);
    return value;
  }

  /** The records of one kind, or else of every kind. */
  all<T>(kind?: Kind<T>): Entry<T>[] {
    return [...this.byKey.values()].filter((entry) => !kind || entry.kind === kind) as Entry<T>[];
  }

  /** The calls in a scope, or anywhere below it, that are effects or made files. */
  callsUnder(scope: string): CallRecord[] {
    return [...(this.calls.get(scope) ?? [])].flatMap((key) => this.get(key) ?? []);
  }

  /** Whether a call in this scope, or below it, has taken this effect's key and has not failed. */
  holds(scope: string, effect: string): boolean {
    const calls = [...(this.claims.get(effect) ?? [])];
    return calls.some((key) => this.calls.get(scope)?.has(key) && !this.get(key)?.error);
  }

  filesUnder(scope: string, kind: "files" | "folders" = "files"): string[] {
    const calls = this.callsUnder(scope);
    const replaced = new Set(calls.flatMap(({ replaces = [] }) => replaces));
    return [...new Set(calls.flatMap((call) => call[kind] ?? []))].filter((file) => !replaced.has(file));
  }

  private hold(key: string, entry: Entry): void {
    this.byKey.set(key, entry);
    if (entry.kind !== keys.call) return;
    const { effect, files, folders, replaces } = entry.value as CallRecord;
    if (!effect && !files && !folders && !replaces) return;
    const add = (index: Records["calls"], at: string) =>
      index.set(at, (index.get(at) ?? new Set()).add(key as Key<CallRecord>));
    if (effect) add(this.claims, effect);
    for (let end = entry.scope.length; end > 0; end = key.lastIndexOf("/", end - 1))
      add(this.calls, key.slice(0, end));
  }
}

/** Reads a stored run's records, without taking its lease: all of them, or those of one run-wide kind. */
export async function readRecords(
  store: Pick<Store, "records">,
  runId: string,
  kind?: Pick<Kind, "tag">,
): Promise<Records> {
  return new Records(await store.records(runId, kind && keyOf("", kind.tag)));
}
