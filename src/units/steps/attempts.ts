import { LONGEST_TIMER_MS, toMs } from "../../core/duration.js";
import { CadreError, errorFrom, type Failure, failureOf } from "../../core/errors.js";
import { kindOf, type Step } from "../../core/plan.js";
import { isForEvent } from "../../core/wait.js";
import { afterAttempt } from "../../effects/ledger.js";
import { passHalts } from "../../journal/halt.js";
import { keys } from "../../journal/kinds.js";
import {
  announceRetry,
  IN_PLACE_MS,
  isTransient,
  LONGEST_DELAY_MS,
  pause,
  TRANSIENT_RETRIES,
  willRetry,
} from "../../journal/retry.js";
import { waitFor } from "../../journal/wait.js";
import type { Bindings, StepResult, UnitContext } from "../brief.js";
import { work } from "./work.js";

async function inTime(
  ctx: UnitContext,
  step: Step,
  run: (ctx: UnitContext) => Promise<StepResult>,
): Promise<StepResult> {
  // The time-out of a question, or of a wait for an event, is stored, so that it outlasts this process.
  if (step.timeout === undefined || kindOf(step) === "ask" || isForEvent(step.wait)) return run(ctx);
  const deadline = new AbortController();
  const overrun = new CadreError("timed_out", `The step took longer than its timeout of ${step.timeout}.`, {
    step: ctx.step,
  });
  const timer = setTimeout(() => deadline.abort(overrun), Math.min(toMs(step.timeout), LONGEST_TIMER_MS));
  try {
    return await run({ ...ctx, signal: AbortSignal.any([ctx.signal, deadline.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * How often a step is tried again. Unless it says so itself, only a step of one call is, and only after a fault that
 * may pass. Anything larger has retry edges of its own further down, and retries at several levels would multiply.
 */
function retriesFor(ctx: UnitContext, step: Step, failure: Failure, thrown: unknown): number {
  if (failure.code === "review_failed" && failure.step === ctx.step) return ctx.agent.review?.maxRework ?? 0;
  const oneCall = step.tool !== undefined || step.prompt !== undefined;
  return step.retries ?? (oneCall && isTransient(thrown) ? TRANSIENT_RETRIES : 0);
}

/** The step's retry edge. Each attempt has a scope of its own, and knows the effects of those before it. */
export async function attempts(first: UnitContext, step: Step, bindings: Bindings): Promise<StepResult> {
  const { run, signal } = first;
  let ctx = step.retries !== undefined || step.continueOnError ? { ...first, handlesFailure: true } : first;
  let feedback: string | undefined;
  for (let attempt = 1; ; attempt++) {
    const scope = `${ctx.scope}/${attempt}`;
    let failure = run.records.get(keys.retried(scope));
    if (!failure) {
      let thrown: unknown;
      const ending = await inTime({ ...ctx, scope }, step, (at) => work(at, step, bindings, feedback))
        .finally(() => run.results.release(scope))
        .catch((error): StepResult => {
          passHalts(error, signal);
          thrown = error;
          return { error: failureOf(error, ctx.step) };
        });
      if (!ending.error) return ending;
      thrown ??= errorFrom(ending.error);
      if (!willRetry(thrown, attempt, retriesFor(ctx, step, ending.error, thrown))) return ending;
      failure = run.records.put(keys.retried(scope), run.redact(ending.error));
      const delayMs = announceRetry(ctx, thrown, attempt);
      if (delayMs <= (run.parking.unattended ? IN_PLACE_MS : LONGEST_DELAY_MS)) await pause(delayMs, signal);
      else run.records.put(keys.retryAt(scope), { at: Date.now() + delayMs });
    }
    const until = run.records.get(keys.retryAt(scope))?.at ?? 0;
    if (until > Date.now()) await waitFor(ctx, { until });
    feedback = failure.message;
    ctx = afterAttempt(ctx, scope);
  }
}
