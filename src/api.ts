import type { Diagram } from "./core/diagram.js";
import type { Checkup } from "./core/doctor.js";
import type { AnswerDelta, RunEvent } from "./core/events.js";
import type { JsonObject } from "./core/json.js";
import type { Limits } from "./core/limits.js";
import type { Logins } from "./core/login.js";
import type { Memory } from "./core/memory.js";
import type { ModelCall } from "./core/model-call.js";
import type { Organisation, SkillNeeds } from "./core/organisation.js";
import type { Decider, Identity, Person, Sessions, TokenInfo } from "./core/people.js";
import type { Prompts } from "./core/prompt.js";
import type { Saved, SaveOptions, ScheduleStatus } from "./core/routine.js";
import type { Decision, Job, Pending, PendingState, Run, RunSummary, WaitingItem } from "./core/run.js";
import type { Env } from "./core/settings.js";
import type { Signal, SignalReceipt } from "./core/signals.js";
import type { Spending, SpendingRange } from "./core/spending.js";
import type { RunFilter } from "./core/store.js";
import type { Thread, ThreadRange } from "./core/threads.js";
import type { Tool, ToolResult } from "./core/tool.js";
import type { TriggerEvent, TriggerStatus } from "./core/triggers.js";
import type { Tracing } from "./core/watch.js";
import type { Unit } from "./embed/unit.js";
import type { Skills } from "./routines/learn/skills.js";
import type { Routines } from "./routines/routines.js";

/** `callbacks`, `tags` and `metadata` are LangChain's, and trace the run. */
export interface RunOptions extends Tracing {
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Hears each event once it is stored. */
  onEvent?(event: RunEvent): void;
  /** Hears the answer as it is written. */
  onDelta?(delta: AnswerDelta): void;
}

type StreamOptions = Omit<RunOptions, "onEvent" | "onDelta">;
type EventRange = { after?: number; follow?: boolean; signal?: AbortSignal };

export interface ServiceOptions {
  /** Start graphs on schedules, files and mail, and read replies. True by default. */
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
  /** The agents that have been added since, and are not in use until the problem is put right. */
  readonly unloaded: { name: string; description: string }[];
  /** Why the process cannot do work now, such as a full disk or a queue that does not answer. */
  hindrance(): Promise<string | undefined>;
  /** Whether there is no hindrance. */
  ready(): Promise<boolean>;
  /** In Prometheus's text format. */
  metrics(): Promise<string>;
  /** Starts nothing more, and hands over the runs in progress at their next checkpoint. */
  stop(): Promise<void>;
}

/** What a person's link opens. */
export interface LinkedItem {
  name: string;
  item: Pending;
  run: RunSummary;
}

export interface InboxApi {
  /** What waits for a person in all runs, oldest run first. */
  list(): Promise<WaitingItem[]>;
  /** Whether an item is still open, and otherwise who decided it and how. */
  state(pendingId: string): Promise<PendingState>;
  /** Throws what `decide` would throw, and decides nothing. */
  check(pendingId: string, decision: Decision, by?: Decider): Promise<void>;
}

export interface PeopleApi {
  /** `links.url`, if it is set. */
  readonly url: string | undefined;
  readonly sessions: Sessions;
  list(): Person[];
  /** The token is given this once. Only its hash is stored. */
  createToken(name: string): Promise<TokenInfo & { token: string }>;
  tokens(): Promise<TokenInfo[]>;
  /** Revokes the token with this id, or all the tokens and links of the person with this name. Says how many. */
  revoke(idOrName: string): Promise<{ tokens: number; links: number }>;
  /** Whose token this is. Throws `unauthorized` if it is nobody's. */
  identify(token: string): Promise<Required<Identity>>;
  /** Takes the last part of a link. Throws if the link is unknown, spent or expired. */
  openLink(secret: string): Promise<LinkedItem>;
  /** Sends the link's owner a new link to the same item, once. */
  renewLink(secret: string): Promise<void>;
  /** Says where a server listens, which is where links point if `links.url` is not set. */
  servedAt(url: string): Promise<void>;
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
  readonly logins: Logins;
  readonly prompts: Prompts;
  readonly people: PeopleApi;
  readonly inbox: InboxApi;
  /** Drafts of skills, learnt from runs. */
  readonly skills: Skills;
  /** Sets, pauses, runs and backfills schedules. */
  readonly routines: Routines;

  /** What is doubtful or not set up. `model` is the default model's name, if there is one. It opens no store. */
  check(): Promise<{
    warnings: string[];
    model?: string;
    schedules: Omit<ScheduleStatus, "recent">[];
    needs?: SkillNeeds[];
  }>;
  /** Installs the packages that a skill declares, and `more`. With no skill, those of every skill in use. */
  install(
    skill?: string,
    more?: { pip?: string[]; npm?: string[] },
  ): Promise<{ skill: string; packages: string[] }[]>;
  /**
   * Tries each model with a few small calls, each server and the sandbox, and says what to do about each failure.
   * With `quick` it spends nothing: it reads the models' settings, and tries only your own servers.
   */
  doctor(options?: Pick<RunOptions, "signal"> & { quick?: boolean }): Promise<Checkup>;
  /** Reads the files again, for new runs. If they are wrong it throws, and the last good ones stay in use. */
  reload(): Promise<void>;

  run(job: string | Job, options?: RunOptions): Promise<Run>;
  /** `run`, as its events. Leaving the loop early cancels the run. */
  stream(job: string | Job, options?: StreamOptions & { deltas?: false }): AsyncGenerator<RunEvent, Run>;
  /** With `deltas`, the pieces of the answer come between the events. */
  stream(
    job: string | Job,
    options: StreamOptions & { deltas: boolean },
  ): AsyncGenerator<RunEvent | AnswerDelta, Run>;
  /** Queues a run for a service, or for `resume`. */
  submit(job: string | Job): Promise<Run>;
  /** Carries a run on. If another process is doing so, follows it. `limits`, `yes` and `now` change the run's own. */
  resume(id: string, options?: RunOptions & { limits?: Limits; yes?: boolean; now?: string }): Promise<Run>;
  /**
   * Records a decision on one pending item and queues its run, for a service or for `resume`. A name in `by` is
   * recorded as claimed. An item that has approvers needs one's `{ token }` or `{ link }`.
   */
  decide(pendingId: string, decision: Decision, by?: Decider): Promise<Run>;
  /** Queues the runs that wait for this event and key. If none does yet, the signal is kept for the first that will. */
  signal(signal: Signal): Promise<SignalReceipt>;
  signal(
    event: string,
    key: Signal["key"],
    data?: Signal["data"],
    options?: Pick<Signal, "id">,
  ): Promise<SignalReceipt>;
  /** Takes a call of a graph's webhook, and queues its run. The caller must limit the size of the body. */
  webhook(graph: string, request: Request): Promise<TriggerEvent>;
  cancel(id: string): Promise<Run>;
  /** Queues a new, linked run that keeps what does not depend on the step `from` (by default: on what failed). */
  rerun(id: string, options?: { from?: string; id?: string; startedBy?: string[] }): Promise<Run>;
  save(id: string, options: SaveOptions): Promise<Saved>;
  /** Deletes ended runs older than `olderThan` (30 days), apart from the newest `keep`. Returns how many. */
  prune(policy?: { olderThan?: string; keep?: number }): Promise<number>;

  show(id: string): Promise<Run>;
  runs(filter?: RunFilter): Promise<RunSummary[]>;
  /** The threads, beginning with the one that has the newest run. */
  threads(range?: ThreadRange): Promise<Thread[]>;
  /** The steps of a graph, or those that a run was given and planned, in words and with their order. */
  diagram(of: { run: string } | { graph: string }): Promise<Diagram>;
  /** The stored events after number `after`. With `follow` it goes on until the run has ended. */
  events(id: string, options?: EventRange & { deltas?: false }): AsyncIterable<RunEvent>;
  /** With `deltas`, also the answer from its start: in pieces while this process carries the run on, or else whole. */
  events(id: string, options: EventRange & { deltas: boolean }): AsyncIterable<RunEvent | AnswerDelta>;
  /** The whole of a result that an event names. */
  result(id: string, resultId: string): Promise<Pick<ToolResult, "output" | "text">>;
  /** What a model was sent and what it said, by the `call` of its events. */
  modelCall(id: string, call: string): Promise<ModelCall>;
  schedules(): Promise<ScheduleStatus[]>;
  /** What all runs have spent on models: today and this month against `spendingCap`, and by day. */
  spending(range?: SpendingRange): Promise<Spending>;
  triggers(): Promise<TriggerStatus[]>;

  /** The tools that fit the patterns, all by default. A server that will not start is told to `onProblem`. */
  tools(patterns?: string[], onProblem?: (message: string) => void): Promise<Tool[]>;
  /** Calls a tool as a person, outside any run. A rule that denies the call, or has approvers, refuses it. */
  callTool(name: string, args: JsonObject, options?: Pick<RunOptions, "signal">): Promise<ToolResult>;

  unit(name: string): Unit;
  /** Works in the background: schedules, queued and orphaned runs, timers, notices and edited files. */
  serve(options?: ServiceOptions): Promise<Service>;
  /** Lets calls in flight finish, leaves unfinished runs queued, and closes servers and the store. */
  close(): Promise<void>;
}
