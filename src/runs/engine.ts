import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { CadreError } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import type { RunRow, Store } from "../core/store.js";
import { Accounts } from "../journal/spending.js";
import type { UnitContext } from "../units/brief.js";
import type { LiveAnswer } from "./answer.js";
import type { Company } from "./company.js";

/** A run that this process is carrying on. */
export interface Driving {
  /** Resolves when the lease has been given up. */
  done: Promise<void>;
  /** Looks in the store now for decisions and cancellation. */
  poll(): Promise<void>;
  /** Starts no more calls, and stops those in flight after `graceMs`. */
  drain(graceMs: number): void;
}

/** What every operation on runs works with. */
export interface Engine {
  company: Company;
  store: Store;
  accounts: Accounts;
  /** The name under which this process holds leases: `host:pid:random`. */
  holder: string;
  driving: Map<string, Driving>;
  /** Each hears every event that this process stores, and must not throw. */
  listeners: Set<(event: RunEvent) => void>;
  /** Each hears the id of a run that this process has queued. */
  queueListeners: Set<(runId: string) => void>;
  /** By run, the answers that somebody in this process listens for. */
  answers: Map<string, LiveAnswer>;
  /** Set once a run has been traced. It waits until the handlers have sent what they were given. */
  flushTraces?(): Promise<void>;
  perform(): Promise<UnitContext["perform"]>;
  closing: boolean;
}

export function createEngine(company: Company, store: Store): Engine {
  let perform: Promise<UnitContext["perform"]> | undefined;
  // LangGraph loads only when something is run.
  const load = async () => (await import("../units/perform.js")).performer(() => company.setup.hosted);
  return {
    company,
    store,
    accounts: new Accounts(store.documents, () => company.setup.settings.spendingCap ?? {}),
    holder: `${hostname()}:${process.pid}:${randomUUID().slice(0, 8)}`,
    driving: new Map(),
    listeners: new Set(),
    queueListeners: new Set(),
    answers: new Map(),
    perform: () => (perform ??= load()),
    closing: false,
  };
}

export async function rowOf({ store }: Engine, id: string): Promise<RunRow> {
  const row = await store.getRun(id);
  if (!row) throw new CadreError("not_found", `There is no run "${id}". \`cadre runs\` lists them.`);
  return row;
}

export function announceQueued(engine: Engine, runId: string): void {
  for (const listener of engine.queueListeners) listener(runId);
}

/** Hands over every run in progress at its next checkpoint. Each is left queued. */
export async function drain({ driving }: Engine, graceMs = 25_000): Promise<void> {
  const runs = [...driving.values()];
  for (const run of runs) run.drain(graceMs);
  await Promise.allSettled(runs.map(({ done }) => done));
}
