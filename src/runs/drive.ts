import { setMaxListeners } from "node:events";
import { CadreError, failureOf, isCadreError } from "../core/errors.js";
import type { Agent } from "../core/organisation.js";
import type { Step } from "../core/plan.js";
import { hasEnded, isResumable, type Job } from "../core/run.js";
import { isClaimed, type Lease, type RunRow, type RunState } from "../core/store.js";
import type { CallerContext, Tracing } from "../core/watch.js";
import { openLedger } from "../effects/ledger.js";
import type { ActiveRun, Redraft } from "../journal/context.js";
import { Halt, haltIfStoreIsAway } from "../journal/halt.js";
import { type Deaths, keys } from "../journal/kinds.js";
import type { Bindings, UnitContext } from "../units/brief.js";
import { openAttachments } from "./attachments.js";
import type { Setup } from "./company.js";
import { withHostSecrets } from "./context.js";
import { beginTrial, deadHolder, deathsOf, FAIL_AT, failureOfDeaths, SUSPECT_AT } from "./deaths.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";
import { giveUp } from "./give-up.js";
import { openRun } from "./open-run.js";
import { summarise } from "./summary.js";
import { warmUp } from "./warm-up.js";

export const LEASE_MS = 5000;
const HEARTBEAT_MS = 500;

/** What an explicit `resume` changes in a job. Nothing else can reopen a run that a limit or an outage has stopped. */
export type Reopening = Pick<Job, "limits" | "yes" | "now">;

/** What the caller that carries a run on brings to it. A service brings nothing. */
export interface Caller extends Tracing {
  reopening?: Reopening;
  /** A service is up, and will take the run on if it parks. */
  unattended?: boolean;
  /** The context of a host graph, for the parts of it that are not stored with the run. */
  hostContext?: CallerContext;
}

const canGoOn = (row: RunRow, reopening?: Reopening): boolean =>
  !hasEnded(row.status) || (reopening !== undefined && isResumable(row.error));

/** The whole run is one step, given to its top agent. */
function topStep(
  { job, organisation, constants }: ActiveRun,
  agent: string,
  attached: Pick<Bindings, "inputs" | "files">,
): [Step, Bindings] {
  const graph = job.graph === undefined ? undefined : organisation.graphs[job.graph];
  const { output = null } = constants.previous as { output?: Bindings["inputs"][string] };
  const inputs = {
    ...(!graph && output !== null && { last_answer: output }),
    ...attached.inputs,
    ...job.inputs,
  };
  const bindings = { inputs, given: inputs, files: attached.files, steps: {} };
  if (graph)
    return [
      { agent, steps: graph.steps, output: graph.output, with: graph.with, description: graph.description },
      { ...bindings, author: "person" },
    ];
  return [{ agent, task: job.request, skill: job.skill }, bindings];
}

type FinalState = Pick<RunState, "status"> & Partial<RunState>;

async function work(engine: Engine, run: ActiveRun, name: string, signal: AbortSignal): Promise<FinalState> {
  try {
    const [perform, { runStep }] = await Promise.all([engine.perform(), import("../units/steps/step.js")]);
    const agent = run.organisation.agents[name] as Agent;
    const ctx: UnitContext = openLedger({
      run,
      agent,
      step: "",
      scope: "",
      signal,
      readOnly: false,
      answers: true,
      perform,
      redraft: async (...request: Parameters<Redraft>) =>
        (await import("../units/redraft.js")).redraft(...request),
    });
    const { result = null, error = null } = await runStep(
      ctx,
      { segment: "" },
      ...topStep(run, name, await openAttachments(ctx)),
    );
    return { status: error ? "failed" : "succeeded", output: result, error };
  } catch (thrown) {
    const halt = signal.reason ?? haltIfStoreIsAway(thrown);
    if (!(halt instanceof Halt)) return { status: "failed", error: run.redact(failureOf(halt, "")) };
    if (halt.reason === "lost") throw new CadreError("store_failed", halt.message, { transient: true });
    if (halt.failure) return { status: "failed", error: halt.failure };
    if (halt.reason === "limit")
      return { status: "failed", error: { code: "limit_exceeded", message: halt.message } };
    if (halt.reason === "waiting") return { status: "waiting", wakeAt: run.inbox.wakeAt };
    return { status: halt.reason === "cancel" ? "cancelled" : "queued" };
  }
}

const answerText = async ({ results }: ActiveRun, { status, output }: FinalState): Promise<string> =>
  status === "succeeded" && output ? (await results.peek(output)).text : "";

function reportDecisions({ inbox, records, writer }: ActiveRun): void {
  for (const row of inbox.decided()) {
    if (!row.decided || records.get(keys.decided(row.id))) continue;
    records.put(keys.decided(row.id), {});
    writer.emit(row, {
      type: "pending.decided",
      id: row.id,
      action: row.decided.decision.action,
      by: row.decided.by,
      claimed: isClaimed(row.decided),
    });
  }
}

/** One process's turn at a run, from taking the lease to giving it up. */
class Driver {
  private readonly stop = new AbortController();
  private readonly engine: Engine;
  private readonly caller: Caller | undefined;
  private lease: Lease | undefined;
  private run: ActiveRun | undefined;
  private broken: unknown;
  private draining = false;
  private grace: NodeJS.Timeout | undefined;
  private polling: Promise<void> = Promise.resolve();

  constructor(engine: Engine, caller?: Caller) {
    this.caller = caller;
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

  async drive(found: RunRow, deaths?: Deaths): Promise<boolean> {
    const reopening = this.caller?.reopening;
    const { store, holder, company } = this.engine;
    const heartbeat = setInterval(() => void this.poll(), HEARTBEAT_MS);
    try {
      const lease = await store.claim(found.id, holder, LEASE_MS, deadHolder(found));
      if (!lease) return false;
      this.lease = lease;
      const row = await rowOf(this.engine, found.id);
      if (!canGoOn(row, reopening)) return await store.release(lease, {});
      // Stored before the run is opened, since even that may be what kills the process.
      if (deaths) await store.commit(lease, { records: [[keys.deaths(), deaths]] });
      const { limits = {}, yes = row.job.yes, now = row.job.now } = reopening ?? {};
      const job = reopening ? { ...row.job, yes, now, limits: { ...row.job.limits, ...limits } } : row.job;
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

  private async carry(shared: Setup, row: RunRow, lease: Lease): Promise<void> {
    const { engine, caller } = this;
    const setup = withHostSecrets(shared, caller?.hostContext);
    const { RunTrace, flushTraces } = await import("./trace.js");
    const trace = new RunTrace(row, setup.redact, caller);
    if (trace.isOn) engine.flushTraces = flushTraces;
    const run = await openRun(engine, setup, row, lease, { unattended: !caller, ...caller, trace }, (error) =>
      this.fail(error),
    );
    this.run = run;
    run.budget.draining = this.draining;
    if (row.cancelRequested) this.stop.abort(new Halt("cancel"));
    else if (row.seq === 0) warmUp(setup, row.job);
    reportDecisions(run);
    run.inbox.onNews(() => this.lease && reportDecisions(run));
    for (;;) {
      const { news } = run.inbox;
      const ending = await trace.run(
        () => work(engine, run, row.agent, this.stop.signal),
        async (ended) => ({ status: ended.status, error: ended.error, answer: await answerText(run, ended) }),
      );
      if (this.broken) throw this.broken;
      const { status, error } = ending;
      const parked = status === "waiting" ? run.parking.reasons() : [];
      await summarise(run, ending.output ?? undefined, parked);
      if (engine.answers.has(row.id)) {
        const text = await answerText(run, ending);
        engine.answers.get(row.id)?.settle(text);
      }
      // From here on a poll must write nothing, so that no event follows `run.finished`.
      this.lease = undefined;
      await this.polling;
      const last = {
        type: "run.finished" as const,
        status,
        error: error ?? undefined,
        ...(parked.length > 0 && { parked }),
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
      // A decision or a cancellation arrived just as the run began to wait, so the run goes on.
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

/** Fails the run if the next driver would only meet the same fault. Any other fault is thrown again. */
async function failIfLasting(engine: Engine, id: string, error: unknown): Promise<boolean> {
  if (isCadreError(error) && (error.transient || ["lease_lost", "invalid_call"].includes(error.code)))
    throw error;
  try {
    const { holder, abandonedBy } = await rowOf(engine, id);
    const failure = { ...failureOf(error, ""), resumable: true };
    if ((holder ?? abandonedBy) === engine.holder && (await giveUp(engine, id, failure, engine.holder)))
      return true;
  } catch {
    // The first fault says more.
  }
  throw error;
}

/**
 * Carries a run on until it ends or waits, and returns false if another driver holds its lease.
 * Throws `lease_lost` or `store_failed` if it cannot write; the run is then left for the next driver.
 */
export async function drive(engine: Engine, id: string, caller?: Caller): Promise<boolean> {
  const row = await rowOf(engine, id);
  if (!canGoOn(row, caller?.reopening)) return true;
  const { fault } = engine.company.setup;
  if (fault && !row.cancelRequested) throw fault;
  const [rerun] = hasEnded(row.status) ? await engine.store.listRuns({ rerunOf: id, limit: 1 }) : [];
  // A run that was reopened would know nothing of the writes that its rerun has made.
  if (rerun)
    throw new CadreError("conflict", `The run ${id} has been rerun as ${rerun.id}. Resume that one.`);
  const deaths = await deathsOf(engine, row);
  if (engine.driving.has(id) || engine.closing) return false;
  if (deaths && deaths.count >= (row.cancelRequested ? SUSPECT_AT : FAIL_AT))
    return giveUp(engine, id, failureOfDeaths(deaths), deadHolder(row));
  const endTrial = deaths && deaths.count >= SUSPECT_AT ? beginTrial(engine) : () => {};
  if (!endTrial) return false;
  const driver = new Driver(engine, caller);
  const turn = driver
    .drive(row, deaths)
    .catch((error) => failIfLasting(engine, id, error))
    .finally(() => {
      endTrial();
      engine.driving.delete(id);
    });
  const done = turn.then(
    () => {},
    () => {},
  );
  engine.driving.set(id, { done, poll: () => driver.poll(), drain: (graceMs) => driver.drain(graceMs) });
  return turn;
}
