import type { Failure } from "../core/errors.js";
import type { Json } from "../core/json.js";

/*
 * A record's key is a scope, or a scope followed by `!` and a name. A scope alternates steps and attempts:
 * `//1/stock/2/read` is the step `read`, in the second attempt at `stock`, in the first attempt at the run.
 * The items of a forEach stand directly under their step: `//1/send/[3]`. These keys are stored data.
 */
export const ROOT_SCOPE = "/";

/** How a step ended. Its key is the step's scope. */
export interface Outcome {
  status: "succeeded" | "failed" | "skipped" | "blocked";
  /** A failed step may have one too: what it had when it stopped. */
  result?: string;
  error?: Failure;
  /** The last parts of the scopes of the steps beside it that it needed, and its planning round. */
  needs?: string[];
  round?: number;
}

/** A tool call, under `!call:`. It has neither `result` nor `error` until the call has finished for good. */
export interface Deed {
  tool: string;
  effect?: string;
  result?: string;
  files?: string[];
  error?: Failure;
}

/** What a loop, or a skill that failed, was given: under `!brief`, for skills to be learnt from. */
export interface BriefRecord {
  agent: string;
  task: string;
  skill?: string;
  /** The id of each input's value. */
  inputs: Record<string, string>;
}

export const briefKey = (scope: string): string => `${scope}!brief`;

const DEED = "!call:";

export const deedKey = (scope: string, name: string): string => `${scope}${DEED}${name}`;

/** All that a run has finished, in memory. Work that is recorded here is replayed and never done again. */
export class Records {
  private readonly values: Map<string, Json>;
  private readonly deeds = new Map<string, Set<string>>();
  private readonly claims = new Map<string, Set<string>>();
  private readonly write: (key: string, value: Json) => void;

  constructor(stored: Map<string, Json>, write: Records["write"]) {
    this.values = stored;
    this.write = write;
    for (const key of stored.keys()) this.index(key);
  }

  get<T>(key: string): T | undefined {
    return this.values.get(key) as T | undefined;
  }

  put<T extends object>(key: string, value: T): T {
    this.values.set(key, value as Json);
    this.index(key);
    this.write(key, value as Json);
    return value;
  }

  entries(): Iterable<[string, Json]> {
    return this.values.entries();
  }

  /** The calls that changed something or made a file, in a scope or anywhere below it. */
  deedsUnder(scope: string): Deed[] {
    return [...(this.deeds.get(scope) ?? [])].flatMap((key) => this.get<Deed>(key) ?? []);
  }

  /** Whether a call in this scope, or below it, has this effect's key and has not failed. */
  holds(scope: string, effect: string): boolean {
    const keys = [...(this.claims.get(effect) ?? [])];
    return keys.some((key) => this.deeds.get(scope)?.has(key) && !this.get<Deed>(key)?.error);
  }

  filesUnder(scope: string): string[] {
    return [...new Set(this.deedsUnder(scope).flatMap((deed) => deed.files ?? []))];
  }

  private index(key: string): void {
    const end = key.indexOf(DEED);
    const deed = end < 0 ? undefined : this.get<Deed>(key);
    if (!deed?.effect && !deed?.files) return;
    if (deed.effect)
      this.claims.set(deed.effect, (this.claims.get(deed.effect) ?? new Set<string>()).add(key));
    for (let at = end; at > 0; at = key.lastIndexOf("/", at - 1)) {
      const scope = key.slice(0, at);
      this.deeds.set(scope, (this.deeds.get(scope) ?? new Set<string>()).add(key));
    }
  }
}
