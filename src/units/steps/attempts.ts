import { LONGEST_TIMER_MS, toMs } from "../../core/duration.js";
import { CadreError, errorCodes, errorFrom, type Failure, failureOf } from "../../core/errors.js";
import { kindOf, type Step } from "../../core/plan.js";
import { backoffMs, isTransient, passHalts, TRANSIENT_RETRIES } from "../../journal/halt.js";
import { type Prior, priorsUnder } from "../../journal/place.js";
import type { Desk, Ending, Frame } from "../brief.js";
import { backOff } from "../model-call.js";
import { work } from "./work.js";

async function inTime(desk: Desk, step: Step, run: (desk: Desk) => Promise<Ending>): Promise<Ending> {
  // The time-out of a question is its own, and lasts across processes.
  if (step.timeout === undefined || kindOf(step) === "ask") return run(desk);
  const deadline = new AbortController();
  const overrun = new CadreError("timed_out", `The step took longer than its timeout of ${step.timeout}.`, {
    step: desk.step,
  });
  const timer = setTimeout(() => deadline.abort(overrun), Math.min(toMs(step.timeout), LONGEST_TIMER_MS));
  try {
    return await run({ ...desk, signal: AbortSignal.any([desk.signal, deadline.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Only a step that is one call is retried unasked. Anything larger has retry edges of its own further down,
 * and retries at several levels would multiply.
 */
function retriesFor(desk: Desk, step: Step, failure: Failure, thrown: unknown): number {
  if (errorCodes[failure.code].final) return 0;
  if (failure.code === "review_failed" && failure.step === desk.step)
    return desk.agent.review?.maxRework ?? 0;
  const oneCall = step.tool !== undefined || step.prompt !== undefined;
  return step.retries ?? (oneCall && isTransient(thrown) ? TRANSIENT_RETRIES : 0);
}

/** The step's retry edge. Each attempt has a scope of its own, and knows the effects of those before it. */
export async function attempts(desk: Desk, step: Step, frame: Frame): Promise<Ending> {
  const { run } = desk;
  const prior: Prior[] = [...desk.prior];
  let { earlier = [] } = desk;
  let feedback: string | undefined;
  for (let attempt = 1; ; attempt++) {
    const scope = `${desk.scope}/${attempt}`;
    let failure = run.records.get<Failure>(`${scope}!retried`);
    if (!failure) {
      let thrown: unknown;
      const ending = await inTime({ ...desk, scope, prior, earlier }, step, (at) =>
        work(at, step, frame, feedback),
      ).catch((error): Ending => {
        passHalts(error, desk.signal);
        thrown = error;
        return { error: failureOf(error, desk.step) };
      });
      if (!ending.error || attempt > retriesFor(desk, step, ending.error, thrown)) return ending;
      failure = run.records.put(`${scope}!retried`, run.redact(ending.error));
      const delayMs = failure.code === "review_failed" ? 0 : backoffMs(attempt, thrown);
      await backOff(desk, attempt, errorFrom(failure), delayMs);
    }
    feedback = failure.message;
    const made = priorsUnder(desk, scope, true);
    prior.push(...made);
    earlier = [...earlier, ...made];
  }
}
