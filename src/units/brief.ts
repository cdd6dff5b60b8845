import type { Failure } from "../core/errors.js";
import { type Json, type JsonObject, shorten } from "../core/json.js";
import type { Effects, Plan } from "../core/plan.js";
import type { Author } from "../core/references.js";
import type { Place } from "../journal/place.js";

/** A finished step, as references read it. */
export type StepView = { output: Json; text: string; files: string[]; status: string; error: string | null };

/** What the steps of one list can see. */
export interface Frame {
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
}

/** All that an agent is told, beside the user's own request. Never a transcript. */
export interface Brief {
  task: string;
  inputs: JsonObject;
  files: string[];
  skill?: string;
  /** Steps to run as they stand. */
  written?: { plan: Plan; frame: Frame };
  effects?: Effects;
  outputSchema?: JsonObject;
  /** Why the last attempt failed, or was sent back. */
  feedback?: string;
  /** What the agent recalls of earlier runs. */
  recalled?: string[];
}

/** How some work ended. A failure may have a result too: what there was when it stopped. */
export interface Ending {
  result?: string;
  error?: Failure;
}

/** A place, and the way to have its agent act on a brief. */
export interface Desk extends Place {
  perform(desk: Desk, brief: Brief): Promise<Ending>;
}

/** A model reads a result of up to this many characters whole. */
export const SMALL_RESULT_CHARS = 12_000;

export function preview(text: string, length: number): string {
  return text.length <= length ? text : `${shorten(text, length)}\n[The start of ${text.length} characters.]`;
}

/** A list sees only the steps and inputs that it was given. */
export function scopeOf({ run }: Place, frame: Frame): JsonObject {
  return { ...run.constants, ...frame.more, inputs: frame.inputs, steps: frame.steps };
}
