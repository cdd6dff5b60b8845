import { Worker } from "node:worker_threads";
import { describeFolder, queryFolder } from "./folder.js";
import type { Answer, Query, Schema } from "./query.js";
import type { Folder } from "./sources.js";

/** A job with no query asks for the schema. */
export interface Job {
  folder: Folder;
  query?: Query;
}

export type Progress = { loaded: true } | { result: Answer | Schema } | { error: string };

// SQLite holds the main thread, so another one ends the process when it is orphaned or passes 1 GB.
const watchdog = `setInterval(() => {
  if (process.ppid !== ${process.ppid} || process.memoryUsage.rss() > 1e9) process.kill(process.pid, "SIGKILL");
}, 200)`;
new Worker(watchdog, { eval: true }).unref();

const send = (progress: Progress) => process.send?.(progress);

process.on("message", async ({ folder, query }: Job) => {
  try {
    const work = query
      ? queryFolder(folder, query, () => send({ loaded: true }))
      : describeFolder(folder, { samples: true });
    send({ result: await work });
  } catch (error) {
    send({ error: (error as Error).message });
  }
  // The driver frees a closed connection's files and memory only when its statements are collected.
  setImmediate(() => globalThis.gc?.());
});
