import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { CadreError, failureOf } from "../core/errors.js";
import type { Agent } from "../core/organisation.js";
import type { Step } from "../core/plan.js";
import { hasEnded, type Job } from "../core/run.js";
import type { Lease, RunRow, RunState } from "../core/store.js";
import { Halt, haltIfStoreIsAway } from "../journal/halt.js";
import type { ActiveRun, Prior } from "../journal/place.js";
import type { Desk, Frame } from "../units/brief.js";
import type { Setup } from "./company.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";
import { openRun } from "./open-run.js";
import { summarise } from "./summary.js";
import { warmUp } from "./warm-up.js";

export const LEASE_MS = 5000;
const HEARTBEAT_MS = 500;

/** Only a person's own `resume` reopens a run that a limit stopped. */
export type Reopening = Pick<Job, "limits" | "yes">;

export const canGoOn = (row: RunRow, reopening?: Reopening): boolean =>
  !hasEnded(row.status) || (reopening !== undefined && row.error?.code === "limit_exceeded");

/** A holder on this machine whose process is gone need not be waited for. The epoch fences it either way. */
function deadHolder({ holder }: RunRow): string | undefined {
  const [host, pid] = holder?.split(":") ?? [];
  if (holder === null || host !== hostname()) return undefined;
  try {
    process.kill(Number(pid), 0);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH" ? holder : undefined;
  }
}

/** The whole run is one step, given to its top agent. */
function topStep({ job, organisation, constants }: ActiveRun, agent: string): [Step, Frame] {
  const graph = job.graph === undefined ? undefined : organisation.graphs[job.graph];
  const { output = null } = constants.previous as { output?: Frame["inputs"][string] };
  const inputs = { ...(!graph && output !== null && { last_answer: output }), ...job.inputs };
  const frame = { inputs, given: inputs, files: [], steps: {} };
  if (graph)
    return [
      { agent, steps: graph.steps, output: graph.output, description: graph.description },
      { ...frame, author: "person" },
    ];
  return [{ agent, task: job.request, skill: job.skill }, frame];
}

type Ending = Pick<RunState, "status"> & Partial<RunState>;

async function work(engine: Engine, run: ActiveRun, name: string, signal: AbortSignal): Promise<Ending> {
  try {
    const [perform, { runStep }] = await Promise.all([engine.perform(), import("../units/steps/step.js")]);
    const agent = run.organisation.agents[name] as Agent;
    const prior = run.records.get<Prior[]>("!prior") ?? [];
    const desk: Desk = {
      run,
      agent,
      step: "",
      scope: "",
      signal,
      readOnly: false,
      prior,
      earlier: prior,
      perform,
    };
    const { result = null, error = null } = await runStep(desk, { segment: "" }, ...topStep(run, name));
    return { status: error ? "failed" : "succeeded", output: result, error };
  } catch (thrown) {
    const halt = signal.reason ?? haltIfStoreIsAway(thrown);
    if (!(halt instanceof Halt)) return { status: "failed", error: run.redact(failureOf(halt, "")) };
    if (halt.reason === "lost") throw new CadreError("store_failed", halt.message, { transient: true });
    if (halt.reason === "limit")
      return { status: "failed", error: { code: "limit_exceeded", message: halt.message } };
    if (halt.reason === "waiting") return { status: "waiting", wakeAt: run.inbox.wakeAt };
    return { status: halt.reason === "cancel" ? "cancelled" : "queued" };
  }
}

function reportDecisions({ inbox, records, writer }: ActiveRun): void {
  for (const row of inbox.decided()) {
    if (!row.decided || records.get(`!decided:${row.id}`)) continue;
    records.put(`!decided:${row.id}`, {});
    writer.emit(row, {
      type: "pending.decided",
      id: row.id,
      action: row.decided.decision.action,
      by: row.decided.by,
    });
  }
}

/** One process's turn at a run, from taking the lease to giving it up. */
class Driver {
  private readonly stop = new AbortController();
  private readonly engine: Engine;
  private lease: Lease | undefined;
  private run: ActiveRun | undefined;
  private broken: unknown;
  private draining = false;
  private grace: NodeJS.Timeout | undefined;
  private polling: Promise<void> = Promise.resolve();

  constructor(engine: Engine) {
    this.engine = engine;
    setMaxListeners(0, this.stop.signal);
  }

  drain(graceMs: number): void {
    this.draining = true;
    if (this.run) this.run.budget.draining = true;
    this.grace ??= setTimeout(() => this.stop.abort(new Halt("drain")), graceMs);
  }

  /** Renews the lease, and takes in decisions and cancellation. */
  poll(): Promise<void> {
    this.polling = this.polling
      .then(async () => {
        if (!this.lease) return;
        const news = await this.engine.store.renew(this.lease, LEASE_MS);
        if (!this.lease) return;
        if (!news) throw new CadreError("lease_lost", "Another process has taken this run over.");
        if (news.cancelRequested) this.stop.abort(new Halt("cancel"));
        await this.run?.inbox.poll(news.decisions);
      })
      .catch((error) => this.fail(error));
    return this.polling;
  }

  async drive(found: RunRow, reopening?: Reopening): Promise<boolean> {
    const { store, holder, company } = this.engine;
    const heartbeat = setInterval(() => void this.poll(), HEARTBEAT_MS);
    try {
      const lease = await store.claim(found.id, holder, LEASE_MS, deadHolder(found));
      if (!lease) return false;
      this.lease = lease;
      const row = await rowOf(this.engine, found.id);
      if (!canGoOn(row, reopening)) return await store.release(lease, {});
      const { limits = {}, yes = row.job.yes } = reopening ?? {};
      const job = reopening ? { ...row.job, yes, limits: { ...row.job.limits, ...limits } } : row.job;
      await company.using((setup) => this.carry(setup, { ...row, job }, lease));
      return true;
    } catch (error) {
      throw this.broken ?? error;
    } finally {
      this.lease = undefined;
      clearInterval(heartbeat);
      clearTimeout(this.grace);
      await this.polling;
    }
  }

  private async carry(setup: Setup, row: RunRow, lease: Lease): Promise<void> {
    const run = await openRun(this.engine, setup, row, lease, (error) => this.fail(error));
    this.run = run;
    run.budget.draining = this.draining;
    if (row.cancelRequested) this.stop.abort(new Halt("cancel"));
    else if (row.seq === 0) warmUp(run);
    reportDecisions(run);
    run.inbox.onNews(() => this.lease && reportDecisions(run));
    for (;;) {
      const { news } = run.inbox;
      const ending = await work(this.engine, run, row.agent, this.stop.signal);
      if (this.broken) throw this.broken;
      const { status, error } = ending;
      await summarise(run, ending.output ?? undefined);
      // From here on a poll must write nothing, so that the run's last event is the last.
      this.lease = undefined;
      await this.polling;
      const last = {
        type: "run.finished" as const,
        status,
        error: error ?? undefined,
        usage: { ...run.budget.usage },
      };
      const state = { ...ending, finishedAt: hasEnded(status) ? Date.now() : null };
      const waits = status === "waiting";
      if (
        !(waits && run.inbox.news !== news) &&
        (await run.writer.release(row.agent, last, state, waits ? run.inbox.seen : undefined))
      ) {
        if (status === "queued") announceQueued(this.engine, row.id);
        return;
      }
      // A decision or a cancellation came as the run was parking.
      this.lease = lease;
      reportDecisions(run);
      await this.poll();
    }
  }

  private fail(error: unknown): void {
    this.broken ??= error;
    this.stop.abort(new Halt("lost"));
  }
}

/**
 * Carries a run on until it ends or waits, if its lease is free. False if another driver has it.
 * Throws `lease_lost` or `store_failed` if it cannot write; the run is then left for the next driver.
 */
export async function drive(engine: Engine, id: string, reopening?: Reopening): Promise<boolean> {
  const row = await rowOf(engine, id);
  if (!canGoOn(row, reopening)) return true;
  const [rerun] = hasEnded(row.status) ? await engine.store.listRuns({ rerunOf: id, limit: 1 }) : [];
  // It knows nothing of the writes that its rerun has made.
  if (rerun)
    throw new CadreError("conflict", `The run ${id} has been rerun as ${rerun.id}. Resume that one.`);
  if (engine.driving.has(id) || engine.closing) return false;
  const driver = new Driver(engine);
  const turn = driver.drive(row, reopening).finally(() => engine.driving.delete(id));
  const done = turn.then(
    () => {},
    () => {},
  );
  engine.driving.set(id, { done, poll: () => driver.poll(), drain: (graceMs) => driver.drain(graceMs) });
  return turn;
}
