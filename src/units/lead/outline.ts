// A lead writes an outline: steps in order, with no ids. This file turns it into the plan that graphs use.

import { z } from "zod";
import { toMs } from "../../core/duration.js";
import { suggest } from "../../core/errors.js";
import { hashValue, isObject, type Json, type JsonObject } from "../../core/json.js";
import type { Fact } from "../../core/memory.js";
import type { Inputs, Organisation } from "../../core/organisation.js";
import { jsonObjectSchema, type Plan, type Step, type Steps } from "../../core/plan.js";
import { eventNameSchema, isForEvent } from "../../core/wait.js";
import { render } from "../prompts.js";
import { type RoutineChange, routineKinds } from "./routines.js";
import { asId, matched, optional } from "./spelling.js";
import type { Member } from "./team.js";

/** The agent that a lead names for work that none of its people can do. */
export const NOBODY = "nobody";

const words = z.string().trim().min(1);
const worker = { agent: words, skill: optional(z.string()), with: optional(jsonObjectSchema) };

const findSchema = z.strictObject({ find: words, ...worker, parallel: optional(z.boolean()) });

const plainKinds = {
  find: findSchema,
  do: z.strictObject({ do: words, ...worker, first: optional(z.array(findSchema).max(100)) }),
  wait: z.strictObject({ wait: words, for: optional(eventNameSchema), key: optional(z.coerce.string()) }),
  ask: z.strictObject({ ask: words }),
};

/** Checks a step as the kind that its keys name, so that a fault is told in that kind's terms. */
function byKey<Kinds extends Record<string, z.ZodType>>(kinds: Kinds) {
  return z.unknown().transform((step, context) => {
    const kind = Object.keys(kinds).find((key) => isObject(step) && key in step);
    const parsed = kind === undefined ? undefined : kinds[kind]?.safeParse(step);
    if (parsed?.success) return parsed.data as z.infer<Kinds[keyof Kinds]>;
    const issues = parsed?.error.issues ?? [
      { message: `A step here needs one of: ${Object.keys(kinds).join(", ")}`, path: [] },
    ];
    for (const { message, path } of issues) context.addIssue({ code: "custom", message, path });
    return z.NEVER;
  });
}

const branch = z.array(byKey(plainKinds)).max(100);

const steeringKinds = {
  if: z.strictObject({
    if: words,
    ...worker,
    agent: optional(words),
    then: branch,
    otherwise: optional(branch),
  }),
  forEach: z.strictObject({ forEach: words, ...worker, then: branch }),
};

export const outlineStepSchema = byKey({
  ...routineKinds(z.array(byKey({ ...steeringKinds, ...plainKinds })).max(100)),
  ...steeringKinds,
  graph: z.strictObject({ graph: words, with: optional(jsonObjectSchema) }),
  remember: z.strictObject({ remember: words, replaces: optional(z.string()) }),
  ...plainKinds,
});

type Item = z.infer<typeof outlineStepSchema>;
type Worker = { agent: string; skill?: string; with?: JsonObject };

const OUTLINE_KEYS = ["find", "do", "for", "then", "remember", "schedule", "pause", "resume"];

/**
 * Whether a reply's steps are an outline, and not steps as a graph writes them. Waits, questions and graphs can be
 * written in both forms, and with no `id` or `needs` they are meant in their order.
 */
export const isOutline = (steps: Json | undefined): boolean =>
  Array.isArray(steps) &&
  (steps.some((step) => isObject(step) && OUTLINE_KEYS.some((key) => key in step)) ||
    (steps.length > 1 && steps.every((step) => outlineStepSchema.safeParse(step).success)));

/** What a step that decides a condition gives. The finding comes first, so that the answer follows from it. */
export const VERDICT: JsonObject = {
  type: "object",
  properties: { finding: { type: "string" }, answer: { type: "string", enum: ["yes", "no", "unknown"] } },
  required: ["finding", "answer"],
  additionalProperties: false,
};

/** A branch knows only what the finder of its condition reports. */
const IN_FULL = "Give the facts themselves, with every figure and item, and not only a yes or no.";

export interface Surroundings {
  team: Member[];
  skills: Organisation["skills"];
  /** The steps that earlier plans finished. One that is planned again is not done again. */
  finished: Steps;
}

export interface Compiled {
  plan: Plan;
  remember: Fact[];
  routines: RoutineChange[];
  /** The tasks that were given to nobody. */
  impossible: string[];
  /** What changes need to have found first. */
  lookups: string[];
  faults: string[];
}

const output = (id: string, field = "") => `\${{ steps.${id}.output${field} }}`;

/** Whether a skill has each of these inputs. A yes or no given for a text would be searched for as the word "true". */
const suits = (inputs: Inputs, given: JsonObject) =>
  Object.entries(given).every(
    ([name, value]) =>
      Object.hasOwn(inputs, name) && !(typeof value === "boolean" && inputs[name]?.type === "string"),
  );

class Compiler {
  readonly steps: Steps = {};
  readonly remember: Fact[] = [];
  readonly routines: RoutineChange[] = [];
  readonly impossible: string[] = [];
  readonly lookups: string[] = [];
  readonly faults: string[] = [];
  /** The results that make up the answer. A finding leaves it when a later change has taken it in. */
  shown: { reference: string; finding: boolean }[] = [];
  /** Every step so far: the next one waits for them all. */
  private readonly before: string[] = [];
  /** The last step that was not a `find`, with all before it. A parallel `find` waits only for these. */
  private settled: string[] = [];
  /** What has been found since the last wait, which is what a condition is judged on. */
  private findings: string[];
  private readonly around: Surroundings;

  constructor(around: Surroundings) {
    this.around = around;
    this.findings = Object.keys(around.finished);
  }

  /** `shared` holds the fields that every step of a branch gets. */
  add(item: Item, shared: Step = {}): void {
    if ("remember" in item) this.remember.push({ text: item.remember, replaces: item.replaces });
    else if ("routine" in item) this.routine(item);
    else if ("schedule" in item)
      this.routines.push({
        kind: "schedule",
        graph: item.schedule,
        cron: item.cron,
        timezone: item.timezone,
      });
    else if ("pause" in item) this.routines.push({ kind: "pause", graph: item.pause, until: item.until });
    else if ("resume" in item) this.routines.push({ kind: "resume", graph: item.resume });
    else if ("graph" in item) {
      const id = this.settle(this.place(asId(item.graph), item));
      this.findings.push(id);
      this.shown.push({ reference: output(id), finding: false });
    } else if ("if" in item) this.condition(item);
    else if ("forEach" in item) {
      const rows = this.find(item.forEach, item, { outputSchema: { type: "array" } });
      for (const inner of item.then) this.add(inner, { if: `steps.${rows}.output`, rows: output(rows) });
    } else if ("find" in item) {
      const id = this.find(item.find, item, { ...shared, ...(item.parallel && { needs: this.settled }) });
      this.shown.push({ reference: output(id), finding: true });
    } else if ("do" in item) {
      for (const first of item.first ?? []) {
        this.lookups.push(first.find);
        this.find(first.find, first, { if: shared.if, ...(first.parallel && { needs: this.settled }) });
      }
      const id = this.settle(this.work(item.do, item, { ...shared, effects: "required" }));
      if (shared.if === undefined) this.shown = this.shown.filter(({ finding }) => !finding);
      this.shown.push({ reference: output(id), finding: false });
    } else if ("wait" in item && item.for !== undefined) this.listen(item.wait, item.for, item.key, shared);
    else if ("wait" in item) {
      const wait = /^\d{4}-/.test(item.wait) ? { until: item.wait } : item.wait;
      this.settle(this.place("waited-until", { if: shared.if, wait }));
      this.findings = [];
    } else this.findings.push(this.settle(this.place("answer", { if: shared.if, ask: item.ask })));
  }

  /** Waits for an event, or for the replies to the last change. What came is all that is known afterwards. */
  private listen(timeout: string, event: string, key: string | undefined, shared: Step): void {
    const sender = this.before.findLast((id) => this.steps[id]?.effects === "required");
    const replies = /^repl(y|ies)$/i.test(event);
    if (!(toMs(timeout) >= 0)) this.faults.push(`Say how long to wait for ${event} at most, such as "3d".`);
    if (replies && !sender) this.faults.push('A wait for a reply comes after the "do" that sends the mail.');
    if (!replies && !key) this.faults.push(`Give the "key" of the event ${event}.`);
    const wait = replies ? { replies: sender } : { event, key };
    const none = replies ? undefined : `No ${event} came within ${timeout}.`;
    const id = this.settle(
      this.place(replies ? "replies" : "event", { if: shared.if, wait, timeout, default: none }),
    );
    // A wait of no length tells the later steps what time it has become.
    this.settle(this.place("waited-until", { if: shared.if, wait: 0 }));
    this.findings = [id];
    this.shown.push({ reference: output(id), finding: true });
  }

  /** A routine's steps are a plan of their own, which does not run now. */
  private routine({ routine: graph, then, ...timing }: Extract<Item, { routine: string }>): void {
    const { plan, impossible, faults } = compile(then, { ...this.around, finished: {} });
    this.routines.push({ kind: "create", graph, ...timing, plan, written: then as Json });
    this.impossible.push(...impossible);
    this.faults.push(...faults);
  }

  /** An agent finds the facts, one model call with no tools judges them, and code holds each branch to that. */
  private condition({ if: question, agent, then, otherwise = [], ...rest }: Extract<Item, { if: string }>) {
    const heard = this.findings.some((id) => isForEvent(this.steps[id]?.wait));
    const description = `Find the facts that decide this: ${question}`;
    if (agent !== undefined && !(heard && agent === NOBODY))
      this.find(`${description}\n${IN_FULL}`, { ...rest, agent }, { description });
    if (this.findings.length === 0) this.faults.push(`"${question}": name the agent who can find this out.`);
    const waited = this.before.findLast((id) => this.steps[id]?.wait !== undefined && !this.steps[id].if);
    // Given a bare statement, a small model says "no" to whatever sounds bad.
    const prompt = render("condition", {
      question,
      isStatement: !/[?？]/.test(question),
      waited,
      findings: this.findings,
    });
    const id = this.settle(
      this.place("check", { description: question, prompt, outputSchema: VERDICT, needs: [] }),
    );
    this.shown.push({ reference: output(id, ".finding"), finding: false });
    const fail = `The findings do not say: ${question} ${output(id, ".finding")}`;
    this.settle(this.place("undecided", { if: `steps.${id}.output.answer == "unknown"`, fail, needs: [] }));
    for (const item of then) this.add(item, { if: `steps.${id}.output.answer == "yes"` });
    for (const item of otherwise) this.add(item, { if: `steps.${id}.output.answer == "no"` });
  }

  private find(task: string, worker: Worker, fields: Step): string {
    const id = this.work(task, worker, { ...fields, effects: "read" });
    this.findings.push(id);
    return id;
  }

  private work(task: string, { agent, skill, with: given = {} }: Worker, fields: Step): string {
    const { team, skills } = this.around;
    const names = team.map((member) => member.agent.name);
    const name = matched(agent.split("/").at(-1), names);
    const member = team.find(({ path }) => path === agent) ?? team.find((one) => one.agent.name === name);
    if (!member && agent === NOBODY) this.impossible.push(fields.description ?? task);
    else if (!member)
      this.faults.push(`"${agent}" is not somebody who can be given work. ${suggest(agent, names)}`);
    else if (fields.effects === "required" && !member.writes)
      this.faults.push(
        `${member.agent.name} can only find. Make "${task}" a find, or give it to somebody else.`,
      );
    // A skill that the agent cannot use here, or that is given inputs that do not suit it, is left out: the words still stand.
    const offered = fields.effects === "read" ? member?.readingSkills : member?.skills;
    const own = offered?.includes(skill ?? "") ? skills[skill ?? ""] : undefined;
    const fits = own && suits(own.inputs, given);
    const path = member?.path ?? agent;
    const step = { agent: path, task, ...(fits && { skill, with: given }), ...fields };
    return this.place(asId(path.split("/")[0] ?? ""), step);
  }

  private place(base: string, step: Step): string {
    const { finished } = this.around;
    const workOf = ({ agent, task, skill, with: given, effects, rows }: Step = {}) =>
      hashValue([agent, task, skill, given, effects, rows]);
    const same = (other?: Step) => step.task !== undefined && workOf(other) === workOf(step);
    // What was found before a wait has to be found again after it.
    const stale =
      step.effects === "read" &&
      Object.values({ ...finished, ...this.steps }).some(({ wait }) => wait !== undefined);
    const kept = stale ? undefined : Object.entries(finished).find(([, other]) => same(other))?.[0];
    // A step that is written twice in a row is done once.
    const twin = this.before.slice(-1).find((id) => same(this.steps[id]) && this.steps[id]?.if === step.if);
    let id = kept ?? twin ?? base;
    if (kept ?? twin) return id;
    for (let count = 2; id in this.steps || id in finished; count++) id = `${base}-${count}`;
    const needs = [...(step.needs ?? this.before)];
    this.steps[id] = JSON.parse(JSON.stringify({ ...step, needs: needs.length > 0 ? needs : undefined }));
    this.before.push(id);
    return id;
  }

  private settle(id: string): string {
    this.settled = [...this.before];
    return id;
  }
}

/**
 * Order, ids and `effects` all follow from where a step stands and what kind it is. No change can start before the
 * steps above it have ended, or before its condition is known.
 */
export function compile(items: Item[], around: Surroundings): Compiled {
  const compiler = new Compiler(around);
  for (const item of items) compiler.add(item);
  const { steps, remember, routines, impossible, lookups, faults, shown } = compiler;
  const answer = [...new Set(shown.map(({ reference }) => reference))].join("\n\n");
  const plan = { steps, ...(answer && { output: answer }) };
  return { plan, remember, routines, impossible, lookups, faults };
}
