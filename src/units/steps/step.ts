import { everyRow, notAList } from "../../core/data.js";
import { type Failure, failureOf } from "../../core/errors.js";
import { type Json, shorten } from "../../core/json.js";
import { needsOf, referencesIn } from "../../core/needs.js";
import { kindOf, type Step, unfold } from "../../core/plan.js";
import { asReference, expressionAuthor } from "../../core/references.js";
import { isClaimed } from "../../core/store.js";
import { isTrue } from "../../core/truth.js";
import { enterStep } from "../../effects/ledger.js";
import { announceStep, emit, flag } from "../../journal/context.js";
import { isWaiting, passHalts } from "../../journal/halt.js";
import { keys, type Outcome } from "../../journal/kinds.js";
import type { Bindings, StepResult, UnitContext } from "../brief.js";
import { flow } from "./flow.js";
import { once } from "./once.js";
import { rounds } from "./repeat.js";
import { checkWhole, onceKey } from "./whole.js";
import { fill } from "./work.js";

const DEFAULT_ITEMS_AT_ONCE = 8;
const WHOLE_OUTPUT = /^\$\{\{\s*steps\.[^.\s]+\.output\s*\}\}$/;

/** Where a step stands in its list. */
export interface Position extends Pick<Outcome, "needs" | "round"> {
  /** The last part of its path: an id, `[3]` for an item, or "" for the run's top step. */
  segment: string;
  /** A step that it needs has failed, or a `fail` step has ended the run. */
  blocked?: boolean;
  /** Its output will be the output of the whole list. */
  last?: boolean;
  /** For an item: how many there are. */
  of?: number;
}

type Body = (ctx: UnitContext) => Promise<StepResult | "skipped">;

function contextFor(parent: UnitContext, { segment, last }: Position, step: Step): UnitContext {
  const item = segment.startsWith("[");
  const path = item || parent.step === "" ? parent.step + segment : `${parent.step}/${segment}`;
  const member = item || step.agent === undefined ? undefined : parent.run.organisation.agents[step.agent];
  return enterStep({
    ...parent,
    agent: member ?? parent.agent,
    step: path,
    answers: parent.answers && (last ?? segment === ""),
    scope: `${parent.scope}/${segment}`,
  });
}

const factsOf = (parent: UnitContext, ctx: UnitContext, { segment, of }: Position, step: Step) => ({
  parent: segment === "" ? null : parent.step,
  kind: step.forEach === undefined ? kindOf(step) : ("forEach" as const),
  label: segment || (ctx.run.job.graph ?? ctx.agent.name),
  task:
    step.task === undefined
      ? (step.description ?? step.skill ?? step.tool ?? step.graph)
      : shorten(step.task, 500),
  ...(of !== undefined && { of }),
});

/** Gives a step its one start, its one finish and its record. */
export async function recorded(
  parent: UnitContext,
  position: Position,
  step: Step,
  body: Body,
): Promise<Outcome> {
  const ctx = contextFor(parent, position, step);
  const { run } = ctx;
  const known = run.records.get(keys.outcome(ctx.scope));
  if (known?.keptFrom) {
    const { keptFrom: from, ...outcome } = known;
    const { status, result } = run.records.put(keys.outcome(ctx.scope), outcome);
    emit(ctx, { type: "step.kept", ...factsOf(parent, ctx, position, step), from, status, result });
  }
  if (known) return known;
  parent.signal.throwIfAborted();
  run.budget.startStep(ctx.scope);
  const finish = announceStep(ctx, factsOf(parent, ctx, position, step));
  let ending: StepResult | "skipped" | "blocked";
  try {
    ending = position.blocked
      ? "blocked"
      : await body(ctx).catch((error) => {
          passHalts(error, parent.signal);
          return { error: failureOf(error, ctx.step) };
        });
  } catch (halt) {
    finish({ status: isWaiting(halt) ? "waiting" : "interrupted" });
    throw halt;
  }
  const { result, error, notNeeded } = typeof ending === "string" ? ({} as StepResult) : ending;
  const status = typeof ending === "string" ? ending : error ? "failed" : "succeeded";
  const needs = position.needs?.length ? position.needs : undefined;
  const decided = run.inbox.lastDecisionIn(ctx.step);
  const outcome = run.records.put(keys.outcome(ctx.scope), {
    status,
    result,
    error: run.redact(error),
    notNeeded: run.redact(notNeeded),
    decider: decided && { by: decided.by, claimed: isClaimed(decided) },
    needs,
    round: position.round,
  });
  const preview = result && shorten((await run.results.peek(result)).text, 200);
  finish({ status, result, preview, error: outcome.error });
  return outcome;
}

/** The failure of a list, once it has met one more. After a `fail` step, those that wait are woken to be blocked. */
export function noteFailure(ctx: UnitContext, first?: Failure, next?: Failure): Failure | undefined {
  if (!next?.endsRun || first?.endsRun) return first ?? next;
  queueMicrotask(() => ctx.run.inbox.wakeAll());
  return next;
}

/** The value of an `if` or a `forEach`, which may be written with or without `${{ }}` around it. */
function evaluate(ctx: UnitContext, written: string, bindings: Bindings): Json {
  const reference = asReference(written);
  return fill(ctx, reference, {
    ...bindings,
    author: expressionAuthor(reference, bindings.author ?? "person"),
  });
}

export function holds(ctx: UnitContext, condition: Step["if"], bindings: Bindings): boolean {
  if (typeof condition !== "string") return condition ?? true;
  return isTrue(evaluate(ctx, condition, bindings), WHOLE_OUTPUT.test(asReference(condition)));
}

/** `if` and `once`, around the work. */
async function guarded(
  ctx: UnitContext,
  guards: Pick<Step, "if" | "once">,
  bindings: Bindings,
  work: (ctx: UnitContext) => Promise<StepResult>,
) {
  if (!holds(ctx, guards.if, bindings)) return "skipped";
  if (guards.once === undefined) return work(ctx);
  const { key, gap } = onceKey(ctx, guards.once, bindings);
  const ending = await once(ctx, key, work);
  if (ending === "skipped" && gap)
    flag(ctx, `${ctx.step} was skipped as done under the \`once\` key "${key}", in which ${gap} is empty.`);
  return ending;
}

/** Beside `forEach`, a guard that reads `item` is each item's; any other is the whole step's. */
function guardsFor(step: Step, items: boolean): Pick<Step, "if" | "once"> {
  const fits = (text: string) => referencesIn(text, "person").some(([root]) => root === "item") === items;
  const condition = typeof step.if === "string" ? fits(asReference(step.if)) : !items;
  return { if: condition ? step.if : undefined, once: step.once && fits(step.once) ? step.once : undefined };
}

async function forEach(ctx: UnitContext, step: Step, bindings: Bindings): Promise<StepResult> {
  const { run } = ctx;
  const written = step.forEach ?? [];
  const list = typeof written === "string" ? evaluate(ctx, written, bindings) : fill(ctx, written, bindings);
  // A person can see what a step gives, and names its list. A model has not seen it yet, and may name the whole table.
  if (bindings.author !== "model" && list !== null && !Array.isArray(list)) throw notAList(list);
  const items = everyRow(list ?? [], run.results);
  if (typeof written === "string") checkWhole(ctx, asReference(written), bindings, items.length);
  run.budget.fanOut(items.length);
  const guards = guardsFor(step, true);
  const each = { ...step, forEach: undefined };
  // The list, and the step that only gave it, are no input of an item, whose model would read all the others.
  const needs = new Set(needsOf(each, bindings.author ?? "model"));
  const steps = Object.fromEntries(Object.entries(bindings.steps).filter(([id]) => needs.has(id)));
  const inBatch = { ...ctx, batch: ctx.batch ?? ctx.step };
  const given = Object.fromEntries(Object.entries(bindings.given).filter(([, value]) => value !== list));
  const results: (string | undefined)[] = items.map(() => undefined);
  let error: StepResult["error"];
  const tasks = items.map((item, index) => ({
    id: `[${index}]`,
    async run() {
      const itemBindings = {
        ...bindings,
        steps,
        given: { ...given, item },
        more: { ...bindings.more, item },
      };
      const outcome = await recorded(
        inBatch,
        { segment: `[${index}]`, of: items.length, blocked: error?.endsRun },
        each,
        async (at) => {
          const ending = await guarded(at, guards, itemBindings, (inner) =>
            rounds(inner, each, itemBindings),
          );
          return ending !== "skipped" && ending.error?.code === "left_out" ? "skipped" : ending;
        },
      );
      error = noteFailure(ctx, error, outcome.error);
      if (!outcome.error) results[index] = outcome.result;
    },
  }));
  await flow(run.inbox, tasks, step.concurrency ?? DEFAULT_ITEMS_AT_ONCE, step.concurrency !== undefined);
  const { id, tooLarge, text } = await run.results.gather(results);
  if (tooLarge) flag(ctx, `${ctx.step} has no output that a later step can read. ${text}`);
  return { result: id, error };
}

/** Runs one step of a list, or returns its recorded outcome. `bindings.steps` holds the steps that it needs. */
export function runStep(
  parent: UnitContext,
  position: Position,
  written: Step,
  bindings: Bindings,
): Promise<Outcome> {
  const step = unfold(written, bindings.author);
  return recorded(parent, position, step, (ctx) =>
    step.forEach === undefined
      ? guarded(ctx, step, bindings, (at) => rounds(at, step, bindings))
      : guarded(ctx, guardsFor(step, false), bindings, (at) => forEach(at, step, bindings)),
  );
}
