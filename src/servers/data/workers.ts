import { type ChildProcess, fork } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { packageFile } from "../package.js";
import { type Answer, QUERY_TIMEOUT_MS, type Schema } from "./query.js";
import type { Job, Progress } from "./worker.js";

const WORKER = packageFile("dist/servers/data/worker.js");
const PATIENCE_MS = 1000;

/** SQLite cannot be interrupted from Node, even in a thread, so it runs in processes that can be killed. */
export class Workers {
  readonly #idle = new Set<ChildProcess>();
  readonly #limit = pLimit(4);
  #previous: Promise<unknown> = Promise.resolve();

  /** Quick jobs take turns in one process. A slow one holds the next up only briefly. */
  run<Result extends Answer | Schema>(job: Job, signal: AbortSignal): Promise<Result> {
    const result = this.#limit(async () => {
      await Promise.race([previous, delay(PATIENCE_MS, undefined, { ref: false })]);
      signal.throwIfAborted();
      const worker = this.#take();
      const outcome = await ask(worker, job, signal);
      this.#rest(worker);
      if ("error" in outcome) throw new Error(outcome.error);
      return outcome.result as Result;
    });
    const previous = this.#previous;
    this.#previous = result.catch(() => {});
    return result;
  }

  /** Starts a process ahead of the first job. If it cannot start, that job tries again and says why. */
  warmUp(): void {
    this.#rest(this.#take().once("error", () => {}));
  }

  close(): void {
    for (const worker of this.#idle) worker.kill();
  }

  #rest(worker: ChildProcess): void {
    this.#idle.add(worker);
    worker.unref();
    worker.channel?.unref();
  }

  #take(): ChildProcess {
    for (const worker of this.#idle) {
      this.#idle.delete(worker);
      if (worker.connected) return worker;
    }
    return fork(WORKER, {
      execArgv: ["--expose-gc"],
      env: {},
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
  }
}

/** Rejects only when the worker is no longer of use, and kills it then. */
function ask(
  worker: ChildProcess,
  job: Job,
  signal: AbortSignal,
): Promise<Exclude<Progress, { loaded: true }>> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const release = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      worker.off("message", onMessage).off("exit", onExit).off("error", stop);
    };
    const stop = (error: unknown) => {
      release();
      worker.kill("SIGKILL");
      reject(error);
    };
    const onAbort = () => stop(signal.reason);
    const onExit = () =>
      stop(new Error("The query's process ended, as it does past 1 GB of memory. Ask for less."));
    const onMessage = (progress: Progress) => {
      if ("loaded" in progress) {
        const late = `The query was stopped after ${QUERY_TIMEOUT_MS / 1000} s. Narrow it, or check its joins.`;
        timer = setTimeout(() => stop(new Error(late)), QUERY_TIMEOUT_MS);
        return;
      }
      release();
      resolve(progress);
    };
    signal.addEventListener("abort", onAbort);
    worker.on("message", onMessage).on("exit", onExit).on("error", stop).send(job);
  });
}
