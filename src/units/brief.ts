import type { Failure } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Agent } from "../core/organisation.js";
import type { Effects, Plan } from "../core/plan.js";
import type { Author } from "../core/references.js";
import type { ContextWith, StepContext } from "../journal/context.js";

/** The key under which a view holds its step's scope, out of the reach of references. */
export const SCOPE = Symbol("scope");

/** A finished step, as references read it. */
export type StepView = {
  output: Json;
  text: string;
  files: string[];
  status: string;
  error: string | null;
  /** Who made the last decision in it. `claimed` says that nothing proved that name. */
  by: string | null;
  claimed: boolean;
  [SCOPE]?: string;
};

/** What the steps of one list can see. */
export interface Bindings {
  /** Who wrote the steps. Absent for a user's request, in which nothing is a reference. */
  author?: Author;
  /** What `inputs.*` reads. */
  inputs: JsonObject;
  /** What a brief carries on: the inputs, and the results that the steps around it needed. */
  given: JsonObject;
  files: string[];
  /** Steps outside the list. */
  steps: Record<string, StepView>;
  /** Further names for references: `item`, `results`. */
  more?: JsonObject;
  /** Carried on into each brief, under the same names. */
  others?: string[];
  done?: string[];
  now?: string;
}

/** All that an agent is told, beside the user's own request. Never a transcript. */
export interface Brief {
  task: string;
  inputs: JsonObject;
  files: string[];
  skill?: string;
  /** Steps to run as they stand. */
  written?: { plan: Plan; bindings: Bindings };
  effects?: Effects;
  /** The write that `effects` demands was a model's idea, so a finding can show that it is not needed. */
  waivable: boolean;
  /** The name of the input whose every row must get its write. */
  rows?: string;
  /** The tasks of other steps that may write, so that this one leaves them alone. */
  others?: string[];
  /** The writes of the steps that this one follows. */
  done?: string[];
  /** When the wait that this step follows ended. */
  now?: string;
  outputSchema?: JsonObject;
  /** Why the last attempt failed, or was sent back. */
  feedback?: string;
  /** What the agent recalls of earlier runs. */
  recalled?: string[];
}

/** How some work ended. A failure may have a result too: what there was when it stopped. */
export interface StepResult {
  result?: string;
  error?: Failure;
  /** It ended well without the change that it was there for, because of this finding. */
  notNeeded?: string;
}

/** A place, and the way to have its agent act on a brief. */
export interface UnitContext extends StepContext {
  /** As far as the plans so far show, what it gives will be the run's answer. */
  answers: boolean;
  /** The managers that a plan reached through to get here. What they would have told the agent goes with it. */
  managers?: { agent: Agent; recalled: string[] }[];
  /** The task of the model that chose a call, and what it had read, in case it must redraft that call. */
  background?(): { task: string; read: string[] };
  perform(ctx: UnitContext, brief: Brief): Promise<StepResult>;
}

/** A model reads a result of up to this many characters whole. */
export const SMALL_RESULT_CHARS = 12_000;

/** Whether a lead above planned this manager's step for one of its members. A model can nest steps in no other way. */
export const isReached = ({ written }: Pick<Brief, "written">): boolean =>
  written?.bindings.author === "model";

/** A list sees only the steps and inputs that it was given. */
export function scopeOf({ run }: ContextWith<"constants">, bindings: Bindings): JsonObject {
  return { ...run.constants, ...bindings.more, inputs: bindings.inputs, steps: bindings.steps };
}
