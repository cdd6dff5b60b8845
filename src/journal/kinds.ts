/*
 * Every kind of record that a run's journal holds: its key, its value, and what a rerun does with it.
 * Keys and values are stored data. Add kinds and optional fields, and keep reading what earlier releases wrote.
 *
 * A key is `scope!tag:name`, where the scope and the name may be absent. A step's outcome is its bare scope.
 */
import type { Checkpoint, CheckpointMetadata } from "@langchain/langgraph-checkpoint";
import type { Clock } from "../core/clock.js";
import type { Failure } from "../core/errors.js";
import { hashText, type JsonObject } from "../core/json.js";
import type { ModelReply } from "../core/model.js";
import type { Parked } from "../core/outages.js";
import type { Question } from "../core/tool.js";

/** How a step ended. */
export interface Outcome {
  status: "succeeded" | "failed" | "skipped" | "blocked";
  /** A failed step may have a result too, which is what it had when it stopped. */
  result?: string;
  error?: Failure;
  /** The step succeeded without the change that it was there for, because of this finding. */
  notNeeded?: string;
  /** Who made the last decision in it, and whether that name was only claimed. */
  decider?: { by: string; claimed: boolean };
  /** The steps in the same list that it needed, each by the last part of its scope. */
  needs?: string[];
  /** The planning round that it belongs to. */
  round?: number;
  /** The run from which a rerun has it, until the event that says so has been written. */
  keptFrom?: string;
}

/** A tool call. It has neither `result` nor `error` until it has finished for good. */
export interface CallRecord {
  tool: string;
  effect?: string;
  /** The arguments of a read, if its event cuts them short and they are not very long. A write's are in its effect. */
  args?: JsonObject;
  /** The id of the last question that the tool put to a person. */
  question?: string;
  result?: string;
  files?: string[];
  /** The empty folders that a command left. */
  folders?: string[];
  /** Files and folders of earlier calls that are no longer among the run's. */
  replaces?: string[];
  /** Inside a forEach: the versions of the files that it wrote. */
  kept?: KeptFile[];
  error?: Failure;
}

/** The arguments that a model changed at an approver's request, or why it changed none. */
export interface RedraftRecord {
  changes?: JsonObject;
  problem?: string;
}

/** What a model was sent: the id of each message's result, and the names of the tools on offer. */
export interface PromptRecord {
  /** The call in the same scope whose messages came first, before these. */
  after?: string;
  messages: string[];
  tools: string[];
}

export type RecordedReply = Omit<ModelReply, "usage" | "model" | "provider">;

/** What an employee's loop, or a skill that failed, was given. Skills are learnt from it. */
export interface BriefRecord {
  agent: string;
  task: string;
  skill?: string;
  /** The id of each input's value. */
  inputs: Record<string, string>;
}

/** A question that a hosted graph has stopped at. One with no `interrupt` stands for a breakpoint. */
export interface Stop extends Question {
  name: string;
  interrupt?: string;
  /** The graph asked in plain words, so an answer in words is not read as JSON. */
  plain?: boolean;
}

/** What a run learns of earlier runs as it begins. */
export interface Opening {
  /** The first release stored the date and no clock. */
  date: string;
  clock?: Clock;
  /** When the run began, by its own clock. A rerun keeps it, along with what was read then. */
  startedAt?: string;
  history: { request: string; answer: string }[];
  /** The last success of its graph or thread, with the output as a result of this run. */
  previous?: { result: string; startedAt: string };
  /** The files that came with earlier requests of its thread. Each is a result of that run. */
  attached?: { runId: string; name: string; id?: string }[];
}

/** A write that another run made, or may have made. */
export type InheritedWrite = {
  runId: string;
  step: string;
  tool: string;
  argsHash: string;
};

/** A step of this run that has worked under a `once` key. */
export interface OnceTry {
  scope: string;
  waiting?: boolean;
  /** It stopped because another step was waiting under the same key. */
  behind?: boolean;
  /** Present only if it succeeded. */
  ending?: Pick<Outcome, "result" | "notNeeded">;
}

/** One version of a file. `versions.ts` explains them. */
export interface KeptFile {
  /** Where machines share no disk, also the id of the result that holds its bytes. */
  id: string;
  modifiedAt: number;
  /** The first release gave the path in the key alone. */
  path?: string;
  bytes?: number;
  /** The path of its copy. */
  copy?: string;
}

/** What `show` needs from a run's records. It is written each time that a driver lets the run go. */
export interface Summary {
  files: string[];
  warnings: string[];
  results: { step: string; result: string }[];
  /** The items that the run stopped at. Others that are undecided no longer matter. */
  awaited: string[];
  /** The outages and caps that a waiting run is parked on. */
  parked?: Parked[];
  /** A user's own graph did some of the work, so the run's effects may not be all that it changed. */
  unrecorded?: boolean;
  /** The finding that made the run's work needless. */
  notNeeded?: string;
}

/** The processes that have died in a row while they held a run, and where the run was at the last death. */
export type Deaths = {
  count: number;
  /** The names under which those processes held it. */
  holders?: string[];
  /** How many of its steps and calls had finished. */
  finished: number;
  /** The ids of the calls that were under way. */
  calls: string[];
  step?: string;
  tool?: string;
};

declare const holds: unique symbol;

/** The key of a record whose value is a `T`. */
export type Key<T> = string & { readonly [holds]: T };

export interface Kind<T = unknown> {
  tag: string;
  /**
   * What a rerun does with such a record.
   * - `withStep`: it is kept if the whole step that it belongs to is kept.
   * - `upToFailure`: it is also kept inside a step that is done again, up to the round that failed.
   * - `withRun`: it is kept unless the rerun starts afresh.
   * - `drop`: the new run does without it, or works it out anew.
   */
  rerun: "withStep" | "upToFailure" | "withRun" | "drop";
  /** The ids of the results that the record names. A rerun copies them along with it. */
  results?(value: T): (string | undefined)[];
  /** Tells it from another kind that has the same tag. */
  names?: RegExp;
}

/** PostgreSQL indexes keys of up to about 2,700 bytes, so a longer name than this is replaced by its hash. */
const LONGEST_NAME = 200;

export function keyOf(scope: string, tag: string, name?: string): string {
  if (name === undefined) return tag ? `${scope}!${tag}` : scope;
  return `${scope}!${tag}:${name.length > LONGEST_NAME ? `#${hashText(name)}` : name}`;
}

/** Declares a kind of record that belongs to a scope. Calling what it returns makes a key. */
const inScope = <T>(kind: Kind<T>) =>
  Object.assign(
    (scope: string, name?: string | number) => keyOf(scope, kind.tag, name?.toString()) as Key<T>,
    kind,
  );

/** Declares a kind of record that belongs to the run as a whole. */
const inRun = <T>(kind: Kind<T>) =>
  Object.assign((name?: string | number) => keyOf("", kind.tag, name?.toString()) as Key<T>, kind);

type Mark = Record<string, never>;

/** A kind that is declared as `never` gets its type from the agent that writes it: `const key: Key<Round> = …`. */
export const keys = {
  outcome: inScope<Outcome>({ tag: "", rerun: "withStep", results: ({ result }) => [result] }),
  /** Whether the last event of a step says that it waits. */
  parked: inScope<{ parked: boolean }>({ tag: "parked", rerun: "drop" }),
  /** The failure of an attempt that another attempt followed. */
  retried: inScope<Failure>({ tag: "retried", rerun: "withStep" }),
  /** When the attempt after this one may start, if that is too late to wait for in a process. */
  retryAt: inScope<{ at: number }>({ tag: "retryAt", rerun: "drop" }),
  call: inScope<CallRecord>({
    tag: "call",
    rerun: "withStep",
    results: ({ result, kept = [] }) => [result, ...kept.map(({ id }) => id)],
  }),
  /** The arguments with which a call was approved after a redraft, under the call's name. */
  revised: inScope<JsonObject>({ tag: "revised", rerun: "withStep" }),
  model: inScope<RecordedReply>({ tag: "model", rerun: "withStep" }),
  /** Under the name of its model call. Only people read it. */
  prompt: inScope<PromptRecord>({ tag: "prompt", rerun: "drop" }),
  /** A lead's checked plan, by round. */
  plan: inScope<never>({ tag: "plan", rerun: "upToFailure" }),
  /** What came of an employee's calls, by turn. */
  turn: inScope<never>({ tag: "turn", rerun: "withStep" }),
  brief: inScope<BriefRecord>({
    tag: "brief",
    rerun: "withStep",
    results: ({ inputs }) => Object.values(inputs),
  }),
  /** The time at which a `wait` step ends, on the run's clock. */
  wait: inScope<{ at: number }>({ tag: "wait", rerun: "withStep" }),
  /** What a graph that this step calls learnt of its own last success. */
  called: inScope<Pick<Opening, "previous">>({
    tag: "called",
    rerun: "withStep",
    results: ({ previous }) => [previous?.result],
  }),
  /** Where an agent stands in its graph. */
  checkpoint: inScope<{ checkpoint: Checkpoint; metadata: CheckpointMetadata }>({ tag: "at", rerun: "drop" }),
  stops: inScope<{ stops: Stop[] }>({ tag: "stops", rerun: "withStep" }),
  /** The name of each call that a script has made, by its number from 0. */
  scriptCall: inScope<{ name: string }>({ tag: "script", rerun: "withStep", names: /^\d+$/ }),
  /** The failure of a script's model call, by the call's name. */
  scriptFailure: inScope<Failure>({ tag: "script", rerun: "withStep" }),

  opening: inRun<Opening>({
    tag: "opening",
    rerun: "withRun",
    results: ({ previous }) => [previous?.result],
  }),
  /** The round that a person saw before they had it carried out. */
  seenPlan: inRun<never>({ tag: "seen", rerun: "withRun" }),
  /** By the file's path. */
  file: inRun<KeptFile>({ tag: "file", rerun: "withRun", results: ({ id }) => [id] }),
  /** By the warning's message. It belongs to the step that it names. */
  warning: inRun<{ message: string; step: string }>({ tag: "flag", rerun: "withStep" }),
  /** A figure that a lead made up for a task, by its amount. */
  guess: inRun<Mark>({ tag: "guess", rerun: "drop" }),
  /** The lines that an agent recalled, by a hash of the agent and its task. */
  recall: inRun<string[]>({ tag: "recall", rerun: "drop" }),
  /** By a hash of the draft and of the changes that were asked for. */
  redraft: inRun<RedraftRecord>({ tag: "redraft", rerun: "drop" }),
  /** A decision whose event has been written, by the item's id. */
  decided: inRun<Mark>({ tag: "decided", rerun: "drop" }),
  /** The writes of the run that this one reruns, and of its other reruns. */
  rerunWrites: inRun<InheritedWrite[]>({ tag: "prior", rerun: "drop" }),
  /** The writes of the runs that held a `once` key before this one and failed, by that key. */
  onceWrites: inRun<InheritedWrite[]>({ tag: "once", rerun: "drop" }),
  /** Why a write that was made did not do what it was for, by its effect's key. */
  shortfall: inRun<{ message: string }>({ tag: "shortfall", rerun: "drop" }),
  /** By `once` key. */
  onceTries: inRun<OnceTry[]>({ tag: "tries", rerun: "drop" }),
  deaths: inRun<Deaths>({ tag: "deaths", rerun: "drop" }),
  summary: inRun<Summary>({ tag: "summary", rerun: "drop" }),
};

const KINDS = Object.values(keys) as Kind[];

/** Takes a stored key apart. `kind` is undefined for a record that only a later release knows. */
export function readKey(key: string): { kind?: Kind; scope: string; name?: string; afterScope: string } {
  const [, scope = "", tag = "", name] = /^([^!]*)(?:!([^:]*)(?::(.*))?)?$/s.exec(key) ?? [];
  const kind = KINDS.find((each) => each.tag === tag && (each.names?.test(name ?? "") ?? true));
  return { kind, scope, name, afterScope: key.slice(scope.length) };
}
