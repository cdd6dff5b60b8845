import { CadreError, failureOf } from "../../core/errors.js";
import { asText, type Json, shorten } from "../../core/json.js";
import { needsOf, referencesIn } from "../../core/needs.js";
import { kindOf, type Step, unfold } from "../../core/plan.js";
import { asReference } from "../../core/references.js";
import { isWaiting, passHalts } from "../../journal/halt.js";
import { emit, isWithin } from "../../journal/place.js";
import type { Outcome } from "../../journal/records.js";
import type { Desk, Ending, Frame } from "../brief.js";
import { attempts } from "./attempts.js";
import { flow } from "./flow.js";
import { once } from "./once.js";
import { fill } from "./work.js";

const DEFAULT_ITEMS_AT_ONCE = 8;

/** Where a step stands in its list. */
export interface Slot extends Pick<Outcome, "needs" | "round"> {
  /** The last part of its path: an id, `[3]` for an item, or "" for the run's top step. */
  segment: string;
  /** A step that it needs has failed. */
  blocked?: boolean;
}

type Body = (desk: Desk) => Promise<Ending | "skipped">;

function deskFor(parent: Desk, segment: string, step: Step): Desk {
  const item = segment.startsWith("[");
  const path = item || parent.step === "" ? parent.step + segment : `${parent.step}/${segment}`;
  const member = item || step.agent === undefined ? undefined : parent.run.organisation.agents[step.agent];
  return {
    ...parent,
    agent: member ?? parent.agent,
    step: path,
    scope: `${parent.scope}/${segment}`,
    prior: parent.prior.filter((prior) => prior.pinned || isWithin(prior.step, path)),
  };
}

/** Gives a step its one start, its one finish and its record. */
async function recorded(parent: Desk, slot: Slot, step: Step, body: Body): Promise<Outcome> {
  const desk = deskFor(parent, slot.segment, step);
  const { run } = desk;
  const known = run.records.get<Outcome>(desk.scope);
  if (known) return known;
  parent.signal.throwIfAborted();
  run.budget.startStep(desk.scope);
  emit(desk, {
    type: "step.started",
    parent: slot.segment === "" ? null : parent.step,
    kind: step.forEach === undefined ? kindOf(step) : "forEach",
    label: slot.segment || (run.job.graph ?? desk.agent.name),
    task: step.task === undefined ? (step.description ?? step.skill ?? step.tool) : shorten(step.task, 500),
  });
  let ending: Ending | "skipped" | "blocked";
  try {
    ending = slot.blocked
      ? "blocked"
      : await body(desk).catch((error) => {
          passHalts(error, parent.signal);
          return { error: failureOf(error, desk.step) };
        });
  } catch (halt) {
    emit(desk, { type: "step.finished", status: isWaiting(halt) ? "waiting" : "interrupted" });
    throw halt;
  }
  const { result, error } = typeof ending === "string" ? ({} as Ending) : ending;
  const status = typeof ending === "string" ? ending : error ? "failed" : "succeeded";
  const needs = slot.needs?.length ? slot.needs : undefined;
  const outcome = run.records.put<Outcome>(desk.scope, {
    status,
    result,
    error: run.redact(error),
    needs,
    round: slot.round,
  });
  const preview = result && shorten((await run.results.get(result)).text, 200);
  emit(desk, { type: "step.finished", status, result, preview, error: outcome.error });
  return outcome;
}

function holds(desk: Desk, condition: Step["if"], frame: Frame): boolean {
  const value =
    typeof condition === "string" ? fill(desk, asReference(condition), frame) : (condition ?? true);
  if (typeof value === "string") return !["", "false"].includes(value.trim().toLowerCase());
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** `if` and `once`, around the work. */
async function guarded(
  desk: Desk,
  guards: Pick<Step, "if" | "once">,
  frame: Frame,
  work: (desk: Desk) => Promise<Ending>,
) {
  if (!holds(desk, guards.if, frame)) return "skipped";
  return guards.once === undefined ? work(desk) : once(desk, asText(fill(desk, guards.once, frame)), work);
}

/** Beside `forEach`, a guard that reads `item` is each item's; any other is the whole step's. */
function guardsFor(step: Step, items: boolean): Pick<Step, "if" | "once"> {
  const fits = (text: string) => referencesIn(text, "person").some(([root]) => root === "item") === items;
  const condition = typeof step.if === "string" ? fits(asReference(step.if)) : !items;
  return { if: condition ? step.if : undefined, once: step.once && fits(step.once) ? step.once : undefined };
}

async function forEach(desk: Desk, step: Step, frame: Frame): Promise<Ending> {
  const { run } = desk;
  const written = step.forEach ?? [];
  const items = fill(desk, typeof written === "string" ? asReference(written) : written, frame) ?? [];
  if (!Array.isArray(items)) {
    throw new CadreError(
      "bad_reference",
      `forEach needs a list, and got ${shorten(JSON.stringify(items), 80)}. For a table, use its \`rows\`.`,
    );
  }
  run.budget.fanOut(items.length);
  const guards = guardsFor(step, true);
  const each = { ...step, forEach: undefined };
  // The list, and the step that only gave it, are no input of an item, whose model would read all the others.
  const needs = new Set(needsOf(each, frame.author ?? "model"));
  const steps = Object.fromEntries(Object.entries(frame.steps).filter(([id]) => needs.has(id)));
  const inBatch = { ...desk, batch: desk.batch ?? desk.step };
  const given = Object.fromEntries(Object.entries(frame.given).filter(([, value]) => value !== items));
  const outputs: Json[] = items.map(() => null);
  let error: Ending["error"];
  const tasks = items.map((item, index) => ({
    id: `[${index}]`,
    async run() {
      const itemFrame = { ...frame, steps, given: { ...given, item }, more: { ...frame.more, item } };
      const outcome = await recorded(inBatch, { segment: `[${index}]` }, each, async (at) => {
        const ending = await guarded(at, guards, itemFrame, (inner) => attempts(inner, each, itemFrame));
        return ending !== "skipped" && ending.error?.code === "left_out" ? "skipped" : ending;
      });
      error ??= outcome.error;
      if (outcome.result && !outcome.error) outputs[index] = (await run.results.get(outcome.result)).output;
    },
  }));
  await flow(run.inbox, tasks, step.concurrency ?? DEFAULT_ITEMS_AT_ONCE);
  return { result: run.results.keep(outputs).id, error };
}

/** Runs one step of a list, or returns its recorded outcome. `frame.steps` holds the steps that it needs. */
export function runStep(parent: Desk, slot: Slot, written: Step, frame: Frame): Promise<Outcome> {
  const step = unfold(written);
  return recorded(parent, slot, step, (desk) =>
    step.forEach === undefined
      ? guarded(desk, step, frame, (at) => attempts(at, step, frame))
      : guarded(desk, guardsFor(step, false), frame, (at) => forEach(at, step, frame)),
  );
}
