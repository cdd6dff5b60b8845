import type { RunEvent } from "./core/events.js";
import type { JsonObject } from "./core/json.js";
import type { Limits } from "./core/limits.js";
import type { Memory } from "./core/memory.js";
import type { Organisation } from "./core/organisation.js";
import type { Saved, SaveOptions, ScheduleStatus } from "./core/routine.js";
import type { Decision, Job, Run, RunSummary } from "./core/run.js";
import type { Env } from "./core/settings.js";
import type { RunFilter } from "./core/store.js";
import type { Tool, ToolResult } from "./core/tool.js";
import type { Skills } from "./learn/skills.js";
import type { Unit } from "./runs/embed/unit.js";

export interface RunOptions {
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Hears each event once it is stored. */
  onEvent?(event: RunEvent): void;
}

export interface ServiceOptions {
  /** Start scheduled graphs. True by default. */
  schedules?: boolean;
  /** Carry on runs that are queued, orphaned or due. True by default; false leaves them to workers. */
  work?: boolean;
  /** Runs at once. */
  concurrency?: number;
  /** Hears of trouble that nobody else would see, such as a broken edit or a run that failed. */
  onProblem?(message: string): void;
}

export interface Service {
  /** What is wrong with the files on disk, while the last good ones stay in use. */
  readonly problem: string | undefined;
  /** Whether the store and the queue answer. */
  ready(): Promise<boolean>;
  /** In Prometheus's text format. */
  metrics(): Promise<string>;
  /** Starts nothing more, and hands over the runs in progress at their next checkpoint. */
  stop(): Promise<void>;
}

/**
 * An open organisation. A run that fails is returned, with its `error`; a wrong call throws `CadreError`.
 * A method that carries a run on resolves when the run has ended or waits.
 */
export interface Cadre {
  readonly dir: string;
  readonly organisation: Organisation;
  /** The process's variables over those of `.env`. */
  readonly env: Env;
  readonly director: Unit;
  readonly memory: Memory;
  /** Drafts of skills, learnt from runs. */
  readonly skills: Skills;

  /** What is doubtful or not set up. `model` is the default model's name, if there is one. It opens no store. */
  check(): Promise<{ warnings: string[]; model?: string; schedules: Omit<ScheduleStatus, "recent">[] }>;
  /** Reads the files again, for new runs. If they are wrong it throws, and the last good ones stay in use. */
  reload(): Promise<void>;

  run(job: string | Job, options?: RunOptions): Promise<Run>;
  /** `run`, as its events. Leaving the loop early cancels the run. */
  stream(job: string | Job, options?: Pick<RunOptions, "signal">): AsyncGenerator<RunEvent, Run>;
  /** Queues a run for a service, or for `resume`. */
  submit(job: string | Job): Promise<Run>;
  /** Carries a run on. If another process is doing so, follows it. `limits` and `yes` change the run's own. */
  resume(id: string, options?: RunOptions & { limits?: Limits; yes?: boolean }): Promise<Run>;
  /** Records a decision on one pending item and queues its run, for a service or for `resume`. */
  decide(pendingId: string, decision: Decision, by?: string): Promise<Run>;
  cancel(id: string): Promise<Run>;
  /** Queues a new, linked run that keeps what does not depend on the step `from` (by default: on what failed). */
  rerun(id: string, options?: { from?: string; id?: string }): Promise<Run>;
  save(id: string, options: SaveOptions): Promise<Saved>;
  /** Deletes ended runs older than `olderThan` (30 days), apart from the newest `keep`. Returns how many. */
  prune(policy?: { olderThan?: string; keep?: number }): Promise<number>;

  show(id: string): Promise<Run>;
  runs(filter?: RunFilter): Promise<RunSummary[]>;
  /** The stored events after number `after`. With `follow` it goes on until the run has ended. */
  events(
    id: string,
    options?: { after?: number; follow?: boolean; signal?: AbortSignal },
  ): AsyncIterable<RunEvent>;
  /** The whole of a result that an event names. */
  result(id: string, resultId: string): Promise<Pick<ToolResult, "output" | "text">>;
  schedules(): Promise<ScheduleStatus[]>;

  /** The tools that fit the patterns, all by default. A server that will not start is told to `onProblem`. */
  tools(patterns?: string[], onProblem?: (message: string) => void): Promise<Tool[]>;
  /** Calls a tool as a person, outside any run. Only `deny` rules apply. */
  callTool(name: string, args: JsonObject, options?: Pick<RunOptions, "signal">): Promise<ToolResult>;

  unit(name: string): Unit;
  /** Works in the background: schedules, queued and orphaned runs, timers, notices and edited files. */
  serve(options?: ServiceOptions): Promise<Service>;
  /** Lets calls in flight finish, leaves unfinished runs queued, and closes servers and the store. */
  close(): Promise<void>;
}
