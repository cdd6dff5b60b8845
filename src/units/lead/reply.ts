import { z } from "zod";
import { asText, isObject, type Json } from "../../core/json.js";
import type { Fact } from "../../core/memory.js";
import { jsonSchema, type Plan, type Step } from "../../core/plan.js";
import { listedStepSchema, readListed } from "./listed.js";
import type { Offer } from "./offer.js";
import { compile, isOutline, outlineStepSchema, type Surroundings } from "./outline.js";
import type { RoutineChange } from "./routines.js";
import { optional } from "./spelling.js";

const MOST_STEPS = 100;

const replyOf = <T extends z.ZodType>(step: T) =>
  z.strictObject({
    steps: z.array(step).max(MOST_STEPS).default([]),
    next: optional(z.enum(["finish", "look", "ask", "decline", "not_needed"])),
    output: optional(jsonSchema),
    remember: optional(z.array(z.object({ text: z.string(), replaces: optional(z.string()) })).max(10)),
  });

const outlineSchema = replyOf(outlineStepSchema);
const listedSchema = replyOf(listedStepSchema);

/** A model's reply, with its steps in the one plan shape. */
export interface Proposed {
  plan: Plan;
  next: "finish" | "look" | "ask" | "decline";
  remember?: Fact[];
  /** Changes to what runs by itself. They are made last, once a person has approved them. */
  routines?: RoutineChange[];
  /** The planner concludes that the change which it was asked for is not needed, for this reason. */
  notNeeded?: string;
  /** The outline as it was written, if the reply was one. */
  outline?: Json;
  /** The outline is declined only because nobody can find these things, which a change was to be given first. */
  unfindable?: string[];
}

const faultsOf = ({ issues }: z.ZodError) =>
  issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "The reply"}: ${message}.`);

function concluded(plan: Plan, next: z.infer<typeof listedSchema>["next"], facts: Fact[]): Proposed {
  const remember = facts.length > 0 ? { remember: facts } : {};
  return next === "not_needed"
    ? { plan, next: "finish", notNeeded: asText(plan.output), ...remember }
    : { plan, next: next ?? "finish", ...remember };
}

function readOutline(value: Json, around: Surroundings): Proposed | string[] {
  const parsed = outlineSchema.safeParse(value);
  if (!parsed.success) return faultsOf(parsed.error);
  const { steps, remember = [] } = parsed.data;
  // Nothing would use the answer to a question that comes last, so the lead plans on when it is there.
  const last = steps.at(-1);
  const asks = last && "ask" in last && parsed.data.next !== "decline";
  const { next, output } = asks ? ({ next: "ask", output: last.ask } as const) : parsed.data;
  const compiled = compile(asks ? steps.slice(0, -1) : steps, around);
  // No part of a task is started when another part cannot be done.
  const { impossible, lookups } = compiled;
  if (impossible.length > 0) {
    const plan = { steps: {}, output: `Nobody here can do this: ${impossible[0]}` };
    const onlyLookups = impossible.every((task) => lookups.includes(task));
    return { plan, next: "decline", ...(onlyLookups && { unfindable: impossible }) };
  }
  if (compiled.faults.length > 0) return compiled.faults;
  const facts = [...remember, ...compiled.remember];
  // Steps say what they give. The reply's own words count where there are none, or as a question or a reason.
  const worded = compiled.plan.output === undefined || (next !== undefined && next !== "finish");
  const { routines } = compiled;
  const proposal =
    routines.length > 0 && (next ?? "finish") === "finish"
      ? routines.map(({ kind, graph }) => `To ${kind}: ${graph}`).join("\n")
      : undefined;
  const answer = worded
    ? (proposal ?? output ?? (facts.map(({ text }) => text).join("\n") || undefined))
    : compiled.plan.output;
  return {
    ...concluded({ steps: compiled.plan.steps, ...(answer && { output: answer }) }, next, facts),
    ...(routines.length > 0 && { routines }),
    outline: value,
  };
}

/** A plan that only asks the user goes on when they have answered. */
function withQuestion(proposed: Proposed): Proposed {
  const [only, other] = Object.values(proposed.plan.steps);
  const asks =
    only?.ask !== undefined && !other && !only.choices && !only.timeout && proposed.next !== "decline";
  return asks ? { ...proposed, plan: { steps: {}, output: only.ask }, next: "ask" } : proposed;
}

/** The plan in a model's reply, or what is wrong with the reply. `own` is the planner's task, as a step. */
export function readReply(
  value: Json,
  offer: Offer,
  around: Omit<Surroundings, "team">,
  own: Step,
): Proposed | string[] {
  if (isObject(value) && isOutline(value.steps)) return readOutline(value, { ...around, team: offer.team });
  const parsed = listedSchema.safeParse(value);
  if (!parsed.success) return faultsOf(parsed.error);
  const { steps, next, output, remember = [] } = parsed.data;
  const { plan, faults } = readListed(steps, output, offer, own);
  return faults.length > 0 ? faults : withQuestion(concluded(plan, next, remember));
}
