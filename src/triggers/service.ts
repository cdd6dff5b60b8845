import type { Service, ServiceOptions } from "../api.js";
import { wrongCall } from "../core/calls.js";
import { messageOf } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import { openQueue } from "../fleet/queue.js";
import { openMetrics } from "../monitoring/metrics.js";
import { forgetOldDeliveries } from "../notices/delivery.js";
import { courierOf } from "../notices/notify.js";
import { forgetOldLinks } from "../runs/credentials.js";
import { drain, type Engine } from "../runs/engine.js";
import { repeat } from "./chore.js";
import { Edits } from "./edits.js";
import { forgetOldEvents } from "./events.js";
import { followCap, reportParking } from "./parked.js";
import { StoreWatch } from "./readiness.js";
import { Scheduler } from "./scheduler.js";
import { watchForEvents } from "./watchers.js";

const DEFAULT_CONCURRENCY = 8;
const SWEEP_MS = 500;
const SWEEP_RUNS = 500;
const EDITS_MS = 1000;
const TICK_MS = 250;
const STORE_MS = 3000;
const NOTICES_MS = 5000;
const TIDY_MS = 86_400_000;
const DRAIN_AGAIN_MS = 100;

/** Starts the background work of a server or a worker. The store says which runs are due, and the queue only speeds that up. */
export async function startService(engine: Engine, options: ServiceOptions): Promise<Service> {
  const { schedules = true, work = true, concurrency = DEFAULT_CONCURRENCY, onProblem } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw wrongCall("Give `concurrency` as a whole number from 1.");
  const { store, company } = engine;
  if (company.setup.fault) throw company.setup.fault;
  const report = (message: string) => onProblem?.(company.setup.redact(message));
  const queue = await openQueue(engine, { concurrency, work, onProblem: report });
  const metrics = openMetrics(engine);
  const edits = new Edits(company);
  const scheduler = new Scheduler(engine);
  const courier = courierOf(engine);
  const watch = new StoreWatch(engine);
  const enqueue = (runId: string) => void queue.add(runId).catch((error) => report(messageOf(error)));
  const hearParking = reportParking(report);
  let stopping: Promise<void> | undefined;

  async function sweep(): Promise<void> {
    const due = await store.dueRuns(Date.now(), SWEEP_RUNS);
    await Promise.all(due.map((runId) => queue.add(runId)));
  }

  /** Reports a failed run, since nobody watches one in the background and `notify` may not be set. */
  function hear(event: RunEvent): void {
    hearParking(event);
    if (event.type === "run.finished" && event.error)
      report(`The run ${event.runId} failed: ${event.error.message}`);
  }

  engine.listeners.add(hear);
  engine.queueListeners.add(enqueue);
  courier.onProblem = onProblem;
  const chores = [
    repeat(SWEEP_MS, sweep, report),
    repeat(EDITS_MS, () => edits.pickUp(), report),
    repeat(STORE_MS, () => watch.look(), report),
    repeat(EDITS_MS, followCap(engine), report),
    repeat(NOTICES_MS, () => courier.sweep(), report),
    repeat(TIDY_MS, () => forgetOldDeliveries(engine), report),
    repeat(TIDY_MS, () => forgetOldLinks(engine), report),
    repeat(TIDY_MS, () => forgetOldEvents(engine), report),
    ...(schedules ? [repeat(TICK_MS, () => scheduler.tick(), report), watchForEvents(engine, report)] : []),
  ];

  async function hindrance(): Promise<string | undefined> {
    if (stopping) return "The process is stopping.";
    const [fault, answers] = await Promise.all([watch.fault(), queue.ready()]);
    if (fault) return company.setup.redact(fault.message);
    return answers ? undefined : "The queue does not answer.";
  }

  async function stop(): Promise<void> {
    engine.queueListeners.delete(enqueue);
    // A run that the queue has just taken is not yet among those that the engine drives.
    const again = setInterval(() => void drain(engine), DRAIN_AGAIN_MS);
    try {
      await Promise.all([...chores.map((chore) => chore.stop()), queue.close(), drain(engine)]);
    } finally {
      clearInterval(again);
      engine.listeners.delete(hear);
      metrics.close();
    }
  }

  return {
    get problem() {
      return edits.problem;
    },
    get unloaded() {
      return edits.unloaded;
    },
    hindrance,
    ready: async () => (await hindrance()) === undefined,
    metrics: () => metrics.text(),
    stop: () => (stopping ??= stop()),
  };
}
