import type { EventBody } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import type { Models } from "../core/model.js";
import type { Agent, Organisation } from "../core/organisation.js";
import type { Permissions } from "../core/permissions.js";
import type { Author, Scope } from "../core/references.js";
import type { Job } from "../core/run.js";
import type { Settings } from "../core/settings.js";
import type { EffectRow, Store } from "../core/store.js";
import type { Tool, Tools } from "../core/tool.js";
import type { Watched } from "../core/watch.js";
import type { Budget } from "./budget.js";
import type { Inbox } from "./inbox.js";
import { keys, type Opening } from "./kinds.js";
import type { Parking } from "./parking.js";
import type { Records } from "./records.js";
import type { Results } from "./results.js";
import type { Redact } from "./secrets.js";
import type { Accounts } from "./spending.js";
import type { Writer } from "./writer.js";

/** A run while this process holds its lease. */
export interface ActiveRun extends Watched {
  id: string;
  job: Job;
  createdAt: number;
  /** The copy that was made when the run began. Its settings and permissions are today's. */
  organisation: Organisation;
  settings: Settings;
  permissions: Permissions[];
  /** Today's rules of a graph that the run calls. */
  rulesOf(graph: string): Permissions;
  /** The last success of such a graph as a run of its own, if the graph reads `previous`. */
  previousOf(graph: string): Promise<Opening["previous"]>;
  /** What every reference can read: `run` and `previous`. */
  constants: JsonObject;
  store: Store;
  models: Models;
  tools: Tools;
  redact: Redact;
  writer: Writer;
  records: Records;
  results: Results;
  /** By key. Only `effects/` writes them. */
  effects: Map<string, EffectRow>;
  inbox: Inbox;
  budget: Budget;
  accounts: Accounts;
  parking: Parking;
}

declare const opaque: unique symbol;

/** The earlier writes that bear on some work. Only `effects/ledger.ts` can make one or look inside it. */
export interface Ledger {
  readonly [opaque]: true;
}

/** Where in a run some work happens, with only those parts of the run that the work may touch. */
export interface ContextWith<Parts extends keyof ActiveRun> {
  run: Pick<ActiveRun, Parts>;
  agent: Agent;
  /** The step's path. `scope.ts` explains paths and scopes. */
  step: string;
  scope: string;
  signal: AbortSignal;
}

/** What an approver asked to have changed in a call. */
export interface ChangeRequest {
  feedback: string;
  at: number;
  inBatch?: true;
}

/** A call's arguments before their references were filled in. */
export interface Written {
  args: JsonObject;
  author: Author;
  scope: Scope;
}

/** Gives a call's arguments after all these requests in turn, and why the last one changed nothing, if so. */
export type Redraft = (
  ctx: StepContext,
  call: { tool: Tool; args: JsonObject; written?: Written },
  requests: ChangeRequest[],
) => Promise<{ args: JsonObject; problem?: string }>;

/** The context of work that may call tools. */
export interface StepContext extends ContextWith<keyof ActiveRun> {
  ledger: Ledger;
  redraft: Redraft;
  /**
   * Under `effects: read` or `none`, tools that declare writes are withheld. Under `none`, a tool that does not
   * say whether it writes always asks.
   */
  readOnly: false | "read" | "none";
  /** The tools that the skill in use lists, if it lists any. */
  only?: readonly string[];
  /** The skills in use, the latest last. A command finds their files. */
  skills?: readonly string[];
  /** The work is inside a skill to which a model handed stored data, which any of its calls may carry. */
  givenHandle?: boolean;
  /** The path of the outermost forEach around the work. Its approvals are reviewed together. */
  batch?: string;
  /** A step around the work has `retries` or `continueOnError`, so an outage fails it and is not waited out. */
  handlesFailure?: boolean;
  /** The graphs that were called to get here, outermost first, and whether a model's plan led to each. */
  called?: readonly { graph: string; byModel: boolean }[];
}

/** The rules that hold for some work. A graph that a model started can forbid and ask, but allows nothing. */
export function permissionsAt({ run, called = [] }: StepContext): Permissions[] {
  const inner = called.map(({ graph, byModel }) => ({
    ...run.rulesOf(graph),
    ...(byModel && { allow: [] }),
  }));
  return [...run.permissions, ...inner];
}

export function emit(ctx: ContextWith<"writer" | "redact">, body: EventBody): void {
  ctx.run.writer.emit({ step: ctx.step, agent: ctx.agent.name }, ctx.run.redact(body));
}

/** Adds a warning to the run, unless it has the same one already. */
export function flag(
  { run, step, agent }: Pick<ContextWith<"writer" | "redact" | "records">, "run" | "step" | "agent">,
  warning: string,
): void {
  const message = run.redact(warning);
  if (run.records.get(keys.warning(message))) return;
  run.records.put(keys.warning(message), { message, step });
  run.writer.emit({ step, agent: agent.name }, { type: "run.flagged", message });
}

type Event<Type> = Omit<Extract<EventBody, { type: Type }>, "type">;

/**
 * Announces the start of a step, and returns the way to announce its finish. Every resume runs each waiting
 * step again, so one that only reaches the same wait announces neither.
 */
export function announceStep(
  ctx: ContextWith<"writer" | "redact" | "records">,
  started: Event<"step.started">,
): (finished: Event<"step.finished">) => void {
  const { records, writer } = ctx.run;
  const key = keys.parked(ctx.scope);
  const start = () => emit(ctx, { type: "step.started", ...started });
  if (!records.get(key)?.parked) start();
  else
    writer.onWake(ctx.step, () => {
      records.put(key, { parked: false });
      start();
    });
  return (finished) => {
    if (finished.status === "waiting") {
      if (writer.leaveAsleep(ctx.step)) return;
      records.put(key, { parked: true });
    }
    emit(ctx, { type: "step.finished", ...finished });
  };
}
