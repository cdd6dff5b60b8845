import { AsyncResource } from "node:async_hooks";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { wrongCall } from "../core/calls.js";
import { isCadreError, messageOf } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import { hashText } from "../core/json.js";
import { hasEnded, type Job, type Run } from "../core/run.js";
import { pause } from "../journal/retry.js";
import { withHostContext } from "../runs/context.js";
import { createRun } from "../runs/create.js";
import { decide } from "../runs/decide.js";
import type { Engine } from "../runs/engine.js";
import { type Carrying, carryOn } from "../runs/follow.js";
import { ABORTED } from "../runs/prune.js";
import { rerun } from "../runs/rerun.js";
import { show } from "../runs/view.js";
import { runIdIn } from "./identity.js";
import { Party, readResume } from "./interrupts.js";

/** A node stays with a run that will wake within this time, and raises no interrupt. */
const SHORT_WAIT_MS = 60_000;

const untilDue = ({ wakeAt }: Run) => (wakeAt ? Date.parse(wakeAt) - Date.now() : Number.POSITIVE_INFINITY);

/** Carries a run on until it ends or must wait, with the host's signal, callbacks and context, and no more of its config. */
async function advance(
  engine: Engine,
  id: string,
  config: LangGraphRunnableConfig,
  onDelta: Carrying["onDelta"],
): Promise<Run> {
  const {
    signal = new AbortController().signal,
    writer,
    heartbeat,
    callbacks,
    tags,
    metadata,
    context,
  } = config;
  const caller = { callbacks, tags, metadata, hostContext: context, onDelta };
  const onEvent = AsyncResource.bind((event: RunEvent) => {
    if (signal.aborted) return;
    heartbeat?.();
    writer?.({ cadre: event });
  });
  const stop = new AbortController();
  // The run is marked before it is cancelled, since the host's next attempt may be following it already.
  const abort = () =>
    void engine.store.documents
      .put(ABORTED, id, { version: 1 })
      .catch(() => {})
      .then(() => stop.abort());
  if (signal.aborted) abort();
  else signal.addEventListener("abort", abort);
  try {
    for (;;) {
      const run = await show(engine, id);
      if (hasEnded(run.status)) return run;
      if (engine.closing) throw wrongCall(`This Cadre was closed before the run ${id} had ended.`);
      if (run.status === "waiting" && !signal.aborted && untilDue(run) > 0) {
        if (run.pending.length > 0 || untilDue(run) > SHORT_WAIT_MS) return run;
        await pause(untilDue(run), stop.signal).catch(() => {});
      }
      await carryOn(engine, id, { ...caller, signal: stop.signal, onEvent });
    }
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

/** Records the decisions that a resume value holds for this run. Returns what was wrong with it. */
async function apply(engine: Engine, run: Run, value: unknown, party: Party): Promise<string[]> {
  const problems: string[] = [];
  const refused = (error: unknown) => {
    if (!isCadreError(error) || error.code === "store_failed") throw error;
    problems.push(messageOf(error));
  };
  try {
    const { decisions, by = "host" } = readResume(value);
    for (const [id, decision] of Object.entries(decisions)) {
      const item = await engine.store.findPending(id.split("-")[0] ?? "");
      if (!item) problems.push(`There is no pending item "${id}".`);
      else if (item.runId === run.id && !item.decided) await decide(engine, id, decision, by).catch(refused);
      else if (!party.runIds.has(item.runId)) problems.push(`${id} belongs to the run ${item.runId}.`);
    }
  } catch (error) {
    refused(error);
  }
  return problems;
}

/**
 * Starts or rejoins the run that belongs to a host's task, and returns it once it has ended. While it waits,
 * this throws the host's interrupt; outside a graph it returns the waiting run.
 */
export async function runInHost(
  open: () => Promise<Engine>,
  job: Job,
  config: LangGraphRunnableConfig,
  { call, onDelta }: { call?: unknown; onDelta?: Carrying["onDelta"] },
): Promise<Run> {
  const party = Party.join(config);
  try {
    const engine = await open();
    const whole = withHostContext(engine.company.setup, job, config.context);
    const named = { ...whole, id: job.id ?? (await runIdIn(engine, whole, config, call)) };
    config.signal?.throwIfAborted();
    let { id } = await createRun(engine, named, { here: true, rejoins: job.id === undefined });
    let problems: string[] = [];
    for (let replies = 0; ; ) {
      party?.runIds.add(id);
      const run = await advance(engine, id, config, onDelta);
      config.signal?.throwIfAborted();
      if (run.status === "cancelled" && (await engine.store.documents.get(ABORTED, id))) {
        // A time-out or a sibling's error stopped it, and the host is trying again. A rerun keeps what was done.
        id = await rerun(engine, id, { id: `host-${hashText(id, 20)}` });
      } else if (hasEnded(run.status) || !party) return run;
      else problems = await apply(engine, run, await party.reply(replies++, run, problems), party);
    }
  } finally {
    party?.leave();
  }
}
