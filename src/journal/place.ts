import type { EventBody } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import type { Models } from "../core/model.js";
import type { Agent, Organisation } from "../core/organisation.js";
import type { Permissions } from "../core/permissions.js";
import type { Job } from "../core/run.js";
import type { Settings } from "../core/settings.js";
import type { EffectRow, Store } from "../core/store.js";
import type { Tools } from "../core/tool.js";
import type { Budget } from "./budget.js";
import type { Inbox } from "./inbox.js";
import type { Records } from "./records.js";
import type { Results } from "./results.js";
import type { Redact } from "./secrets.js";
import type { Writer } from "./writer.js";

/** A run while this process holds its lease. */
export interface ActiveRun {
  id: string;
  job: Job;
  createdAt: number;
  /** The run's own copy. Settings and permissions are today's. */
  organisation: Organisation;
  settings: Settings;
  permissions: Permissions[];
  /** What every reference can read: `run` and `previous`. */
  constants: JsonObject;
  store: Store;
  models: Models;
  tools: Tools;
  redact: Redact;
  writer: Writer;
  records: Records;
  results: Results;
  effects: Map<string, EffectRow>;
  inbox: Inbox;
  budget: Budget;
}

/** An effect that an earlier attempt, plan or run made on the same work. */
export interface Prior {
  tool: string;
  step: string;
  argsHash: string;
  /** Its id, if this run made it. Otherwise `runId` names the run that did. */
  effect?: string;
  runId?: string;
  /** Another call to that tool needs approval. */
  asks: boolean;
  /** A model has chosen the steps since, so it bears on all of them, whatever their paths. */
  pinned?: boolean;
  /** Its step succeeded, so it meets the `effects` of no later step. */
  spent?: boolean;
}

/** Where in a run some work happens. */
export interface Place {
  run: ActiveRun;
  agent: Agent;
  /** The step's path, the same in every attempt. */
  step: string;
  /** Where its records go: see `records.ts`. */
  scope: string;
  signal: AbortSignal;
  /** Under `effects: none`. */
  readOnly: boolean;
  /** The tools that the skill in use lists, if it lists any. */
  only?: readonly string[];
  /** Inside a skill to which a model handed stored data, which any of its calls may carry. */
  givenHandle?: boolean;
  prior: readonly Prior[];
  /** The effects of all earlier attempts and runs around it, whatever their steps. An exact repeat asks. */
  earlier?: readonly Prior[];
  /** The outermost forEach around it, whose approvals are reviewed together. */
  batch?: string;
}

export function emit(place: Place, body: EventBody): void {
  place.run.writer.emit({ step: place.step, agent: place.agent.name }, place.run.redact(body));
}

/** Adds a warning to the run, once. */
export function flag(place: Place, message: string): void {
  const key = `!flag:${message}`;
  if (place.run.records.get(key)) return;
  place.run.records.put(key, { message, step: place.step });
  emit(place, { type: "run.flagged", message });
}

export const priorOf = ({ tool, step, argsHash }: EffectRow): Prior => ({ tool, step, argsHash, asks: true });

/** The effects under a scope that happened, or may have. */
export function priorsUnder({ run }: Place, scope: string, asks: boolean): Prior[] {
  return run.records.deedsUnder(scope).flatMap(({ effect }) => {
    const row = effect === undefined ? undefined : run.effects.get(effect);
    return row && row.status !== "failed" ? [{ ...priorOf(row), effect, asks }] : [];
  });
}

/** Whether the path `step` is `ancestor` or lies below it. */
export function isWithin(step: string, ancestor: string): boolean {
  return ancestor === "" || (step.startsWith(ancestor) && "/[".includes(step.charAt(ancestor.length)));
}
