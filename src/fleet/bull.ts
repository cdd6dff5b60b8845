import { randomBytes } from "node:crypto";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { type IQueueBackend, type Job, Queue, WaitingError, Worker } from "bullmq";
import { CadreError, messageOf } from "../core/errors.js";
import type { Store } from "../core/store.js";
import { LEASE_MS } from "../runs/drive.js";
import type { Engine } from "../runs/engine.js";
import { type Backend, backendOf, CONNECT_TIMEOUT_MS } from "./backend.js";
import type { QueueOptions, RunQueue, Turn } from "./queue.js";

const STALLED_CHECK_MS = 500;
const RETRY_MS = 250;
const ANSWER_MS = 2000;
/** This is more runs than one sweep can find. */
const LOOK_AHEAD = 1000;

interface Ticket {
  runId: string;
}

type Jobs = Queue<Ticket, void, string, Ticket, void, string, IQueueBackend, object>;

/** BullMQ refuses an id that is a number or holds a colon. */
const jobIdOf = (runId: string) => `run-${encodeURIComponent(runId)}`;

/** Named after the store, so that organisations can share one Redis. */
async function queueName({ documents }: Store): Promise<string> {
  await documents.swap("fleet", "queue", undefined, { name: `cadre-${randomBytes(6).toString("hex")}` });
  return (await documents.get("fleet", "queue"))?.name as string;
}

/** BullMQ waits for a lost Redis without end. */
async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  const over = new AbortController();
  const late = sleep(ms, undefined, over).then(() => Promise.reject(new Error("it does not answer")));
  return Promise.race([work, late]).finally(() => over.abort());
}

/** Adds what arrives in one tick together. Every process sweeps up the same runs, so it first looks what is there. */
function adder(jobs: Jobs): RunQueue["add"] {
  let batch: { runIds: Set<string>; added: Promise<void> } | undefined;

  async function addAll(runIds: Set<string>): Promise<void> {
    batch = undefined;
    const held = new Set(
      runIds.size > 1 ? await jobs.getRanges(["waiting", "active"], 0, LOOK_AHEAD, true) : [],
    );
    const fresh = [...runIds].filter((runId) => !held.has(jobIdOf(runId)));
    if (fresh.length === 0) return;
    await jobs.addBulk(
      fresh.map((runId) => ({ name: "run", data: { runId }, opts: { jobId: jobIdOf(runId) } })),
    );
  }

  return (runId) => {
    const runIds = batch?.runIds ?? new Set<string>();
    batch ??= { runIds, added: nextTick().then(() => within(CONNECT_TIMEOUT_MS, addAll(runIds))) };
    runIds.add(runId);
    return batch.added;
  };
}

/** Starts taking jobs, and returns the way to stop. */
async function startWorker(
  { store }: Engine,
  jobs: Jobs,
  backend: Backend,
  turn: Turn,
  { concurrency, onFault }: { concurrency: number; onFault(error: unknown): void },
): Promise<() => Promise<void>> {
  const working = new Set<Promise<void>>();
  let closed = false;

  /** On PostgreSQL a job that comes back goes last, and a run that has begun should not wait out the backlog. */
  async function putFirst(jobId = ""): Promise<void> {
    await (await jobs.getJob(jobId))?.changePriority({ lifo: true });
  }

  async function take(job: Job<Ticket>, token?: string): Promise<void> {
    const { runId } = job.data;
    // A dead worker's lease can outlast its lock on the job.
    const patience = Date.now() + (job.stalledCounter > 0 ? LEASE_MS : 0);
    while (!closed && !(await turn(runId)) && Date.now() < patience) await sleep(RETRY_MS);
    const row = await store.getRun(runId);
    if (row?.status !== "queued" || row.holder !== null || (row.seq === 0 && !closed)) return;
    // The run was handed over, or got a decision while this job was still in the queue.
    await job.moveToWait(token);
    await putFirst(job.id);
    throw new WaitingError();
  }

  const worker = new Worker<Ticket, void, string, IQueueBackend, number, object>(
    jobs.name,
    (job, token) => {
      const taken = take(job, token).finally(() => working.delete(taken));
      working.add(taken);
      return taken;
    },
    {
      connection: backend.working,
      autorun: false,
      concurrency,
      // The lease is what stops a frozen worker from writing. The lock only says when to offer its runs to the others.
      lockDuration: LEASE_MS,
      lockRenewTime: LEASE_MS / 3,
      stalledInterval: STALLED_CHECK_MS,
      maxStalledCount: 1_000_000,
      runRetryDelay: RETRY_MS,
    },
    backend.factory,
  );
  worker.on("stalled", (jobId) => void putFirst(jobId).catch(onFault));
  worker.on("error", (error) => {
    // A lost lock is not reported here, because the loss of the run's lease is reported already.
    if (!/\block\b|Missing key for job|not in the active state/i.test(error.message)) onFault(error);
  });
  // BullMQ never tries its first connection again, and a worker that runs without it spins and blocks the process.
  await within(CONNECT_TIMEOUT_MS, worker.waitUntilReady()).catch(async (error) => {
    await worker.close(true).catch(() => {});
    throw error;
  });
  worker.run().catch(onFault);

  return async () => {
    closed = true;
    await worker.pause(true);
    await Promise.allSettled(working);
    const answers = await answering(jobs);
    await worker.close(!answers);
  };
}

const answering = (jobs: Jobs): Promise<boolean> =>
  within(ANSWER_MS, jobs.isPaused()).then(
    () => true,
    () => false,
  );

export async function openBullQueue(engine: Engine, turn: Turn, options: QueueOptions): Promise<RunQueue> {
  const { concurrency, work, onProblem } = options;
  const { settings, redact } = engine.company.setup;
  const backend = backendOf(settings);
  const failure = (error: unknown) => {
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "");
    return new CadreError("store_failed", redact(`Cannot use the queue in ${backend.place}: ${reason}.`));
  };
  const onFault = (error: unknown) => onProblem?.(failure(error).message);
  const jobs: Jobs = new Queue(
    await queueName(engine.store),
    { connection: backend.adding, defaultJobOptions: { removeOnComplete: true, removeOnFail: true } },
    backend.factory,
  );
  const refused = new Promise<never>((_, reject) => jobs.on("error", reject));
  let stopWorker: (() => Promise<void>) | undefined;
  try {
    await within(CONNECT_TIMEOUT_MS, Promise.race([jobs.waitUntilReady(), refused]));
    jobs.on("error", onFault);
    if (work) stopWorker = await startWorker(engine, jobs, backend, turn, { concurrency, onFault });
  } catch (error) {
    await jobs.close().catch(() => {});
    throw failure(error);
  }
  const add = adder(jobs);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await stopWorker?.();
    await jobs.close().catch(onFault);
  }

  return {
    add: async (runId) => (closing ? undefined : add(runId).catch((error) => Promise.reject(failure(error)))),
    ready: async () => !closing && answering(jobs),
    close: () => (closing ??= close()),
  };
}
