import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { CadreError } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import type { RunRow, Store } from "../core/store.js";
import type { Desk } from "../units/brief.js";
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
  /** The name under which this process holds leases: `host:pid:random`. */
  holder: string;
  driving: Map<string, Driving>;
  /** Each hears every event that this process stores, and must not throw. */
  listeners: Set<(event: RunEvent) => void>;
  /** Each hears the id of a run that this process has queued. */
  queueListeners: Set<(runId: string) => void>;
  perform(): Promise<Desk["perform"]>;
  closing: boolean;
}

export function createEngine(company: Company, store: Store): Engine {
  let perform: Promise<Desk["perform"]> | undefined;
  // LangGraph loads only when something is run.
  const load = async () =>
    (await import("../units/perform.js")).performer(
      store.checkpointer,
      (agent) => company.setup.hosted[agent],
    );
  return {
    company,
    store,
    holder: `${hostname()}:${process.pid}:${randomUUID().slice(0, 8)}`,
    driving: new Map(),
    listeners: new Set(),
    queueListeners: new Set(),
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
