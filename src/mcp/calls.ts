import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Cadre } from "../api.js";
import { LONGEST_TIMER_MS } from "../core/duration.js";
import { CadreError } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import { hashValue } from "../core/json.js";
import type { Job, Run } from "../core/run.js";
import { OWN } from "./offers.js";

/** One call from a client. */
export interface Caller {
  /** How long the client can wait for an answer. */
  waitMs: number;
  /** Fires when the client has cancelled the call, or its connection is gone. */
  signal: AbortSignal;
  onEvent(event: RunEvent): void;
}

/** Does `work` with a signal that fires when the caller is due an answer, has left, or has had one. */
async function attending<T>({ waitMs, signal }: Caller, work: (over: AbortSignal) => Promise<T>): Promise<T> {
  const due = new AbortController();
  const timer = setTimeout(() => due.abort(), Math.min(waitMs, LONGEST_TIMER_MS));
  try {
    return await work(AbortSignal.any([signal, due.signal]));
  } finally {
    clearTimeout(timer);
    due.abort();
  }
}

/** A call that repeats an effect key names the run that the first one started. */
export function runIdFor(tool: string, effectKey: string | undefined): string {
  return OWN + (effectKey === undefined ? randomBytes(10).toString("hex") : hashValue([tool, effectKey], 20));
}

/** Starts a run, and gives it as it stands once it stops or the caller's time is up. The run goes on either way. */
export async function start(
  cadre: Cadre,
  job: Job & { id: string },
  caller: Caller,
  onProblem: (error: unknown) => void,
): Promise<Run> {
  return attending(caller, async (over) => {
    const running = cadre.run(job, { onEvent: (event) => over.aborted || caller.onEvent(event) });
    running.catch((error) => over.aborted && onProblem(error));
    const stopped = await Promise.race([running, over.aborted || once(over, "abort").then(() => true)]);
    if (typeof stopped === "object") return stopped;
    // The id in an answer must be one that can be collected, however early that answer comes.
    return cadre.show(job.id).catch(() => cadre.submit(job));
  });
}

export function ownRun(id: string): string {
  if (new RegExp(`^${OWN}[\\da-f]{20}$`).test(id)) return id;
  throw new CadreError("not_found", `No run "${id}" was started here. Give the id from an earlier answer.`);
}

const isBusy = ({ status }: Run) => status === "queued" || status === "running";

/** Watches a run until it stops or the caller's time is up. It changes nothing. */
export async function collect(cadre: Cadre, id: string, caller: Caller): Promise<Run> {
  const since = new Date().toISOString();
  const first = await cadre.show(id);
  if (!isBusy(first)) return first;
  return attending(caller, async (over) => {
    for await (const event of cadre.events(id, { follow: true, signal: over })) {
      if (event.at >= since) caller.onEvent(event);
      if (event.type === "run.finished" && !isBusy(await cadre.show(id))) break;
    }
    return cadre.show(id);
  });
}
