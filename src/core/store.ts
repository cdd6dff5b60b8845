import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import type { Failure } from "./errors.js";
import type { RunEvent } from "./events.js";
import type { Json, JsonObject } from "./json.js";
import type { Decision, Effect, Job, Pending, RunStatus, Usage } from "./run.js";
import type { Signals } from "./signals.js";
import type { Thread, ThreadRange } from "./threads.js";

/** What the driver of a run changes. Times are milliseconds since 1970. */
export interface RunState {
  status: RunStatus;
  usage: Usage;
  activeMs: number;
  /** The id of the result that is the run's output. */
  output: string | null;
  error: Failure | null;
  wakeAt: number | null;
  finishedAt: number | null;
  /** Rewritten when the run is resumed with a higher limit. */
  job: Job;
}

export interface NewRun extends RunState {
  id: string;
  agent: string;
  /** The hash of its copy of the organisation. */
  copy: string;
  rerunOf: string | null;
  createdAt: number;
}

export interface RunRow extends NewRun {
  /** The number of its last event. */
  seq: number;
  /** How many decisions and signals have been written to it. */
  decisions: number;
  cancelRequested: boolean;
  /** The process that holds its lease, unless that lease has run out. */
  holder: string | null;
  /** The process whose lease has run out without being given up. */
  abandonedBy?: string;
}

export interface Lease {
  runId: string;
  epoch: number;
}

export interface EffectRow extends Effect {
  /** The hash of the arguments as they were proposed, before any edit. */
  argsHash: string;
  /** The hash of the arguments as they were sent, if `args` has been abridged. Such a row is never stored. */
  sentHash?: string;
  /** How many times it has been sent. */
  sent: number;
  /** When it was last sent. */
  sentAt?: string;
  /** What the tool returned, once the status is `done`. */
  result?: { id: string; files: string[] };
}

export interface PendingRow extends Omit<Pending, "items"> {
  runId: string;
  /** Approvals that share this are shown as one batch. */
  batch?: string;
  /** `leave_out` marks a row that was excepted from its batch, and `expire` an item whose time ran out. */
  decided?: Decided;
}

export interface Decided {
  decision: Decision | { action: "leave_out" | "expire" };
  by: string;
  at: number;
  /** What proved the name in `by`. Without it, the name was only claimed. */
  proof?: "token" | "link";
  /** The decision was made for a whole batch. */
  inBatch?: true;
}

export const isClaimed = ({ decision, proof }: Decided): boolean => !proof && decision.action !== "expire";

/** What is written together, or not at all. */
export interface Batch {
  events?: RunEvent[];
  /** The journal of finished calls and steps. A key that exists is overwritten. */
  records?: [key: string, value: Json][];
  /** By id, as JSON text. An id that exists is left alone. */
  results?: [id: string, json: string][];
  /** An id that exists is overwritten, and keeps its place in the order. */
  effects?: EffectRow[];
  /** An id that exists is left alone. */
  pending?: PendingRow[];
  /** `once` keys under which a step has now succeeded. */
  onceDone?: string[];
  state?: Partial<RunState>;
  /** The batch holds the intent to write, so it must be safe from a power cut before `commit` resolves. */
  sync?: boolean;
}

/** What a run begins with. `kept` names results of the run that it reruns, which are copied inside the store. */
export type Seed = Pick<Batch, "records" | "results"> & { kept?: string[] };

export interface RunFilter {
  /** Only the reruns of the run with this id. */
  rerunOf?: string;
  status?: RunStatus;
  graph?: string;
  thread?: string;
  /** Only runs that have an item on which nobody has decided. */
  undecided?: boolean;
  /** Words that must each begin a word of the run's id, graph, request, inputs, answer or error. */
  q?: string;
  /** The earliest and the latest time at which a run was made, in milliseconds since 1970. */
  from?: number;
  to?: number;
  /** Only the runs that were made before the run with this id. */
  before?: string;
  limit?: number;
}

/** A run that has not ended, with the items on which nobody has decided. */
export interface Undecided {
  row: Pick<RunRow, "id" | "status" | "createdAt" | "job">;
  items: PendingRow[];
  record?: Json;
}

export interface OnceClaim {
  runId: string;
  step: string;
  done: boolean;
}

/** Small named documents that belong to no run: schedules' slots, notices, memory. */
export interface Documents {
  get(collection: string, key: string): Promise<JsonObject | undefined>;
  /** In order of key. */
  list(
    collection: string,
    range?: { prefix?: string; reverse?: boolean; limit?: number },
  ): Promise<[string, JsonObject][]>;
  put(collection: string, key: string, value: JsonObject): Promise<void>;
  /** Writes only if the document still equals `expected` (undefined: if there is none). Says whether it did. */
  swap(
    collection: string,
    key: string,
    expected: JsonObject | undefined,
    value: JsonObject,
  ): Promise<boolean>;
  delete(collection: string, key: string): Promise<boolean>;
}

export interface Store {
  /** Several machines use this store, and share no disk. */
  readonly shared: boolean;
  /** A LangGraph checkpointer on the same database. A run's thread id is its own id. */
  checkpointer(): Promise<BaseCheckpointSaver>;
  readonly documents: Documents;
  readonly signals: Signals;

  /** False if the id is taken. `copy` is called only if no copy has that hash yet; `seed` is written with the run. */
  createRun(run: NewRun, copy: () => string, seed?: Seed): Promise<boolean>;
  getRun(id: string): Promise<RunRow | undefined>;
  /** Newest first; 50 unless `limit` says otherwise. */
  listRuns(filter?: RunFilter): Promise<RunRow[]>;
  /** The thread with the newest run comes first. */
  listThreads(range?: ThreadRange): Promise<Thread[]>;
  /** How many runs have each status; one that no run has is left out. */
  countRuns(): Promise<Partial<Record<RunStatus, number>>>;
  /** Oldest first: runs with no live lease that are queued, running, or waiting with a `wakeAt` up to `now`. */
  dueRuns(now: number, limit: number): Promise<string[]>;
  getCopy(hash: string): Promise<string | undefined>;

  /** Takes the lease, with the next epoch, if it is free, has run out, or is held by `from`. */
  claim(runId: string, holder: string, ttlMs: number, from?: string): Promise<Lease | undefined>;
  /** Undefined if a later epoch has taken over. */
  renew(lease: Lease, ttlMs: number): Promise<Pick<RunRow, "decisions" | "cancelRequested"> | undefined>;
  /** Throws `lease_lost`, and writes nothing, unless the lease's epoch is the current one. */
  commit(lease: Lease, batch: Batch): Promise<void>;
  /**
   * Commits, and gives the lease up. With `seen`, it writes nothing and returns false if the run has had
   * more decisions than that or has been asked to cancel, so that neither is lost as the driver leaves.
   */
  release(lease: Lease, batch: Batch, seen?: number): Promise<boolean>;
  /** Sets `cancelRequested`, unless the run has ended. */
  requestCancel(runId: string): Promise<void>;
  /**
   * Decides all of these items of one run, or none if any is decided already (false). It counts in the
   * run's `decisions`, and makes a waiting run queued.
   */
  decide(runId: string, items: [id: string, decided: Decided][]): Promise<boolean>;

  events(runId: string, afterSeq?: number, limit?: number): Promise<RunEvent[]>;
  /** With a prefix, only the keys that start with it. */
  records(runId: string, prefix?: string): Promise<Map<string, Json>>;
  result(runId: string, id: string): Promise<string | undefined>;
  /**
   * In the order in which they were first written. Those with large arguments are read one at a time, and each is
   * replaced by what `lighten` makes of it.
   */
  effects(runId: string, lighten?: (large: EffectRow) => EffectRow): Promise<EffectRow[]>;
  /** In the order in which they were raised, decided ones included. */
  pending(runId: string): Promise<PendingRow[]>;
  findPending(id: string): Promise<PendingRow | undefined>;
  /** Oldest first, each with its record of that key. */
  undecided(key: string): Promise<Undecided[]>;

  /**
   * Claims a `once` key if nobody has, or if it is not done and is still `from`'s.
   * Returns the claim that stands afterwards, whoever's it is.
   */
  claimOnce(key: string, claim: Omit<OnceClaim, "done">, from?: OnceClaim): Promise<OnceClaim>;
  /** Whether a step has succeeded under a key. It claims nothing. */
  isOnceDone(key: string): Promise<boolean>;

  /**
   * Deletes ended runs that finished before `before`, apart from the newest `keep` of them, with all that is
   * theirs, and gives the space back. It keeps `once` keys, a run that holds an unfinished `once` claim and
   * made an effect, each graph's last success that was no trial, and the runs in `spare`. Returns how many went.
   */
  prune(policy: { before: number; keep: number; spare?: string[] }): Promise<number>;
  /** Throws unless the store takes writes. */
  probe(): Promise<void>;
  close(): Promise<void>;
}
