/*
 * The ledger owns the promise that no write is blindly repeated. It answers two questions:
 * is this call new, a replay, or something to ask a person; and what does this step still owe?
 *
 * Each context carries the earlier writes that bear on its work. The functions in the first part derive the
 * context for work further in. Nothing outside this file can read or change what they put there.
 */
import { lightened } from "../core/abridge.js";
import { CadreError, type Failure, failureOf } from "../core/errors.js";
import { hashValue, type JsonObject, shorten } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import { matchesTool } from "../core/permissions.js";
import type { Effects } from "../core/plan.js";
import type { EffectRow, Store } from "../core/store.js";
import type { Tool } from "../core/tool.js";
import { workspacePath } from "../core/workspace.js";
import type { ContextWith, Ledger } from "../journal/context.js";
import { type InheritedWrite, keys, type Outcome } from "../journal/kinds.js";
import { isWithin } from "../journal/scope.js";

type Context = ContextWith<"id" | "records" | "effects"> & { ledger: Ledger };

/** A step of a lead's plan that has ended. */
export interface PlannedStep {
  id: string;
  /** The last part of its scope. */
  segment: string;
  outcome: Outcome;
  /** What it was required to do, by its plan or by its agent's file. */
  effects?: Effects;
}

/** A write that an earlier attempt, plan or run made, or may have made. */
interface EarlierWrite extends Omit<InheritedWrite, "runId"> {
  /** Its key, if this run made it. Otherwise `runId` names the run that did. */
  effect?: string;
  runId?: string;
  /** Another call to the same tool may be this write in other words, and so needs approval. */
  asks: boolean;
  /** It bears on every step further in, whatever its path, since a model chooses those or they share a `once` key. */
  pinned?: boolean;
  /** Its own step succeeded, so it cannot also be the effect that a later step owes. */
  spent?: boolean;
}

interface Contents {
  /** The writes that were made for the work here. A call that repeats one of this run's is replayed. */
  related: readonly EarlierWrite[];
  /** The writes of every earlier attempt and run around the work. An exact repeat in another step asks. */
  all: readonly EarlierWrite[];
}

const seal = (contents: Contents) => contents as unknown as Ledger;
const read = ({ ledger }: Context) => ledger as unknown as Contents;
const changed = <C extends Context>(ctx: C, change: Partial<Contents>): C => ({
  ...ctx,
  ledger: seal({ ...read(ctx), ...change }),
});

const inherited = (write: InheritedWrite): EarlierWrite => ({ ...write, asks: true });
const pinned = (write: EarlierWrite): EarlierWrite => ({ ...write, pinned: true });

/** The effects in a scope, or below it, that happened or may have. */
function writesUnder({ run }: Context, scope: string): EffectRow[] {
  return run.records.callsUnder(scope).flatMap(({ effect = "" }) => {
    const row = run.effects.get(effect);
    return row && row.status !== "failed" ? row : [];
  });
}

const earlierIn = (ctx: Context, scope: string): EarlierWrite[] =>
  writesUnder(ctx, scope).map(({ id, tool, step, argsHash }) => ({
    effect: id,
    tool,
    step,
    argsHash,
    asks: true,
  }));

// Deriving the context for work further in.

/** Gives the context of a run's top step its ledger. A rerun begins with the writes of the runs before it. */
export function openLedger<C extends ContextWith<"records">>(ctx: C): C & { ledger: Ledger } {
  const writes = (ctx.run.records.get(keys.rerunWrites()) ?? []).map(inherited);
  return { ...ctx, ledger: seal({ related: writes, all: writes }) };
}

/** For a context that has just been given a step's path. The writes of other steps no longer bear on it. */
export function enterStep<C extends Context>(ctx: C): C {
  const related = read(ctx).related.filter((write) => write.pinned || isWithin(write.step, ctx.step));
  return changed(ctx, { related });
}

/** For the attempt that follows the failed one in `scope`. */
export function afterAttempt<C extends Context>(ctx: C, scope: string): C {
  const { related, all } = read(ctx);
  const made = earlierIn(ctx, scope);
  return changed(ctx, { related: [...related, ...made], all: [...all, ...made] });
}

/**
 * For the steps of a lead's plan, which have the ids `ids` and follow the rounds `rounds`. A write of an
 * earlier round makes another call to its tool ask if that round failed, or if its step is planned again.
 */
export function underPlan<C extends Context>(
  ctx: C,
  rounds: readonly (readonly PlannedStep[])[],
  ids: readonly string[],
): C {
  const made = rounds.flatMap((steps) => {
    const failed = steps.some(({ outcome }) => outcome.error);
    return steps.flatMap(({ id, segment, outcome }) =>
      earlierIn(ctx, `${ctx.scope}/${segment}`).map((write) => ({
        ...write,
        asks: failed || ids.includes(id),
        spent: outcome.status === "succeeded",
      })),
    );
  });
  return changed(ctx, { related: [...read(ctx).related, ...made].map(pinned) });
}

/**
 * For the calls that a model chooses in a loop. `scopes` holds those of the skills that it started and that
 * failed, and of its calls for each row. Neither a second go nor work by hand may repeat what they wrote.
 */
export function chosenByModel<C extends Context>(ctx: C, scopes: readonly string[]): C {
  const made = scopes.flatMap((scope) => earlierIn(ctx, scope));
  return changed(ctx, { related: [...read(ctx).related, ...made].map(pinned) });
}

/** For work under a `once` key, at which other runs, and the steps of this run in `failed`, did not succeed. */
export function underOnceKey<C extends Context>(ctx: C, key: string, failed: readonly string[]): C {
  const made = [
    ...(ctx.run.records.get(keys.onceWrites(key)) ?? []).map(inherited),
    ...failed.flatMap((scope) => earlierIn(ctx, scope)),
  ];
  return changed(ctx, { related: [...read(ctx).related, ...made.map(pinned)] });
}

// What has been written.

/** The effects of this run that bear on the work here. */
const writesBefore = (ctx: Context): EffectRow[] =>
  read(ctx).related.flatMap(({ effect = "" }) => ctx.run.effects.get(effect) ?? []);

/** A line for each write that a model must not repeat: those that bear on the work here, or those in `scope`. */
export function alreadyDone(ctx: Context, scope?: string): string[] {
  return (scope === undefined ? writesBefore(ctx) : writesUnder(ctx, scope)).map(
    ({ tool, args, status }) =>
      `${tool} ${shorten(JSON.stringify(args), 300)}${status === "unknown" ? " (outcome unknown)" : ""}`,
  );
}

const withoutRounds = (path: string) => path.replace(/@\d+/g, "");

/** The writes that have succeeded in this scope, or in an earlier try at the same step. */
export function writesMade(ctx: Context): EffectRow[] {
  const { run, scope, step } = ctx;
  const earlier = read(ctx).related.filter(
    (write) => !write.spent && isWithin(withoutRounds(write.step), withoutRounds(step)),
  );
  const effects = new Set(
    [...earlier, ...run.records.callsUnder(scope).filter(({ result }) => result)].map(
      ({ effect = "" }) => effect,
    ),
  );
  return [...effects]
    .flatMap((effect) => run.effects.get(effect) ?? [])
    .filter(({ id, status }) => status === "done" && !run.records.get(keys.shortfall(id)));
}

/** The arguments with which a write was made. */
export const argumentsOf = ({ run }: Pick<Context, "run">, effect: string): JsonObject | undefined =>
  run.effects.get(effect)?.args;

/** Whether an earlier attempt, plan or run has written anything that bears on the work here. */
export const followsWrites = (ctx: Context): boolean => read(ctx).related.length > 0;

/** The writes that a stored run made, or may have made, in the step `step` or below it. */
export async function writesOfRun(store: Pick<Store, "effects">, runId: string, step = "") {
  return (await store.effects(runId, lightened))
    .filter((row) => row.status !== "failed" && isWithin(row.step, step))
    .map(({ step, tool, argsHash }): InheritedWrite => ({ runId, step, tool, argsHash }));
}

// Whether a call is new, a replay, or a question.

const occurrenceKey = ({ run, step }: Context, tool: string, argsHash: string, occurrence: number): string =>
  hashValue([run.id, step, tool, argsHash, occurrence]);

/**
 * The key of the effect that this call is. A call that repeats one from an earlier attempt or plan gets that
 * one's key, and so is replayed. Any other gets a key made of the run, the step's path, the tool, the
 * arguments, and how often that same call has occurred in this attempt.
 */
export function effectKey(ctx: Context, tool: string, args: JsonObject): string {
  const argsHash = hashValue(args);
  const taken = (key: string) => ctx.run.records.holds(ctx.scope, key);
  // After an edit, a model is shown the arguments that were sent, and not those that it proposed.
  const repeated = writesBefore(ctx).find(
    (row) =>
      row.tool === tool &&
      !taken(row.id) &&
      (row.argsHash === argsHash || (row.sentHash ?? hashValue(row.args)) === argsHash),
  );
  if (repeated) return repeated.id;
  for (let occurrence = 0; ; occurrence++) {
    const key = occurrenceKey(ctx, tool, argsHash, occurrence);
    if (!taken(key)) return key;
  }
}

/** A model that makes the same write more often than this in one task is taken to be stuck. */
const MOST_SAME_WRITES = 3;

/** Why a person must say whether this write, which is no replay, repeats an earlier one. No rule overrides it. */
export function reasonToHold(
  ctx: Context,
  { tool, args, byModel }: { tool: Tool; args: JsonObject; byModel: boolean },
  effect: string,
): string | undefined {
  const { related, all } = read(ctx);
  const argsHash = hashValue(args);
  const firstOther = (writes: EarlierWrite[]) =>
    writes.some((write) => write.effect === effect) ? undefined : writes[0];
  const similar = firstOther(related.filter((write) => write.tool === tool.name && write.asks));
  if (similar?.runId) return `The run ${similar.runId} has already called ${tool.name} for this.`;
  if (similar) return `An earlier attempt has already called ${tool.name}, with other arguments.`;
  if (firstOther(all.filter((write) => write.tool === tool.name && write.argsHash === argsHash)))
    return `An earlier attempt or run has already made this same call to ${tool.name}, in another step or item.`;
  if (!byModel || !tool.declaresWrites || tool.idempotent) return undefined;
  const first = Array.from({ length: MOST_SAME_WRITES }, (_, n) =>
    occurrenceKey(ctx, tool.name, argsHash, n),
  );
  return first.every((key) => key !== effect && ctx.run.records.holds(ctx.scope, key))
    ? `${ctx.agent.name} has already made this same call to ${tool.name} ${MOST_SAME_WRITES} times or more.`
    : undefined;
}

// What a step still owes.

function unmet(effects: Effects | undefined, made: readonly { tool: string }[]): CadreError | undefined {
  if (effects === "required" && made.every(({ tool }) => tool === REMEMBER))
    return new CadreError("effect_missing", "The task had to change something, and no such call succeeded.");
  if (typeof effects !== "object") return undefined;
  const missing = effects.required.find((pattern) => !made.some(({ tool }) => matchesTool([pattern], tool)));
  return missing
    ? new CadreError("effect_missing", `The task had to call ${missing}, and no such call succeeded.`)
    : undefined;
}

/** The error for a required effect that neither this attempt nor an earlier try at the same step has made. */
export function missingEffect(ctx: Context, effects: Effects | undefined): CadreError | undefined {
  // A command is no effect, since it changes nothing outside the run. Yet making a file may be the whole task.
  if (effects === "required" && ctx.run.records.filesUnder(ctx.scope).some(workspacePath)) return undefined;
  return effects && unmet(effects, writesMade(ctx));
}

/**
 * The failure that a lead must end with if its later plans have dropped an effect: one that a step of an
 * earlier plan was required to make, or a write at which such a step failed.
 */
export function droppedEffect(
  ctx: Context,
  rounds: readonly (readonly PlannedStep[])[],
): Failure | undefined {
  const callsOf = ({ segment }: PlannedStep) =>
    ctx.run.records.callsUnder(`${ctx.scope}/${segment}`).filter(({ effect }) => effect);
  const madeBy = (steps: readonly PlannedStep[]) => steps.flatMap(callsOf).filter(({ result }) => result);
  for (const [index, steps] of rounds.entries()) {
    const before = new Set(madeBy(rounds.slice(0, index + 1).flat()).map(({ effect }) => effect));
    const since = madeBy(rounds.slice(index + 1).flat()).filter(({ effect }) => !before.has(effect));
    for (const step of steps) {
      const { status, error } = step.outcome;
      if (status === "succeeded" || status === "skipped") continue;
      const calls = callsOf(step);
      const tried = error?.code === "effect_missing" || calls.length > 0;
      const failedAtWrite = calls.some((call) => call.error && call.error.message === error?.message);
      const missing =
        unmet(step.effects ?? (tried ? "required" : undefined), [...madeBy([step]), ...since]) ??
        unmet(failedAtWrite ? "required" : undefined, since);
      if (missing)
        return steps.find(({ outcome }) => outcome.error)?.outcome.error ?? failureOf(missing, ctx.step);
    }
  }
  return undefined;
}
