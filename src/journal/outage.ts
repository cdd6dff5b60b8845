/*
 * An outage is nobody's failure: a new attempt or a new plan would only meet it again. So it is waited out at the
 * call that met it, and never reaches a retry edge. Short pauses are spent in place. After that an unattended run
 * parks on the durable wait, and any other halts in a way that `resume` reopens.
 */
import { toMs } from "../core/duration.js";
import { type CadreError, failureOf, isCadreError } from "../core/errors.js";
import { hashValue } from "../core/json.js";
import { DEFAULT_OUTAGES, type Parked } from "../core/outages.js";
import type { Store } from "../core/store.js";
import { type ContextWith, emit, type StepContext } from "./context.js";
import { Halt, passHalts } from "./halt.js";
import type { Trouble } from "./parking.js";
import { delayAfter, IN_PLACE_MS, pause, TRANSIENT_RETRIES } from "./retry.js";
import { suspend } from "./wait.js";

/** How long a caller who is waiting for the run is kept waiting. */
const ATTENDED_MS = 60_000;
const LONGEST_PAUSE_MS = 10_000;
/** The collection of documents that names every address which has ever answered. */
const ANSWERED = "answered";

export type OutageContext = ContextWith<"settings" | "store" | "parking" | "inbox" | "writer" | "redact"> &
  Pick<StepContext, "handlesFailure">;

/** Something that can be down. */
export interface Source {
  /** As people read it, such as `server desk`. */
  name: string;
  /** Where it is. Only a hash of this is stored. */
  address: unknown;
}

const answered = new WeakMap<Store, Set<string>>();

function answeredIn(store: Store): Set<string> {
  const known = answered.get(store) ?? new Set();
  answered.set(store, known);
  return known;
}

const hasAnswered = async (store: Store, key: string): Promise<boolean> =>
  answeredIn(store).has(key) || (await store.documents.get(ANSWERED, key)) !== undefined;

function noteAnswer(store: Store, key: string): void {
  const known = answeredIn(store);
  if (known.has(key)) return;
  known.add(key);
  // The call's result must not wait for this note, or be lost with it. The next answer writes it again.
  store.documents.put(ANSWERED, key, { version: 1 }).catch(() => known.delete(key));
}

/** A parked run looks again within half a minute at first, and within five minutes as the hours go by. */
const parkedMs = (lastedMs: number): number =>
  Math.max(2000, Math.min(lastedMs / 2, 30_000), Math.min(lastedMs / 30, 300_000)) * (1 - Math.random() / 5);

const inWords = (ms: number): string =>
  ms < 120_000
    ? `${Math.round(ms / 1000)} s`
    : ms < 7_200_000
      ? `${Math.round(ms / 60_000)} minutes`
      : `${Math.round(ms / 3_600_000)} hours`;

function giveUp(ctx: OutageContext, trouble: Trouble, error: CadreError): Halt {
  const { code, message, step } = ctx.run.redact(failureOf(error, ctx.step));
  const lastedMs = Date.now() - trouble.since;
  const said = [
    message,
    lastedMs >= 1000 && `It was tried for ${inWords(lastedMs)}.`,
    error.retryAfterMs &&
      error.retryAfterMs >= 1000 &&
      `It asks for a wait of ${inWords(error.retryAfterMs)}.`,
    "The run's results are kept: resume it to go on.",
  ];
  const failure = { code, message: said.filter(Boolean).join(" "), step, resumable: true };
  trouble.halt = new Halt("outage", failure.message, failure);
  return trouble.halt;
}

/** Spends the time until the next try, in place or by throwing a halt. `tries` counts this turn's failed ones. */
async function holdOff(ctx: OutageContext, source: Source, error: CadreError, tries: number, waitMs: number) {
  const { parking, redact } = ctx.run;
  const now = Date.now();
  const trouble = parking.troubles.get(source.name) ?? { since: now };
  parking.troubles.set(source.name, trouble);
  const lastedMs = now - trouble.since;
  const askedMs = error.retryAfterMs ?? 0;
  const needsPerson = error.outage === "needs_person";
  // Somebody who looks in on a parked run with `resume` leaves it parked.
  const mayPark = parking.unattended || trouble.inherited;
  const limitMs = needsPerson ? Number.POSITIVE_INFINITY : waitMs;
  const leftMs = (mayPark ? limitMs : Math.min(limitMs, ATTENDED_MS)) - lastedMs;
  const canPark = mayPark && leftMs > 0;
  const hopeless = needsPerson || askedMs > Math.max(leftMs, LONGEST_PAUSE_MS);
  if (!canPark && (hopeless || (leftMs <= 0 && tries > TRANSIENT_RETRIES))) throw giveUp(ctx, trouble, error);

  const pauseMs = Math.max(askedMs, Math.min(delayAfter(error, tries), LONGEST_PAUSE_MS));
  const parks = canPark && (needsPerson || lastedMs + pauseMs > IN_PLACE_MS);
  const delayMs = parks ? Math.round(Math.min(Math.max(askedMs, parkedMs(lastedMs)), leftMs)) : pauseMs;
  emit(ctx, { type: "step.retried", attempt: tries + 1, error: failureOf(error, ctx.step), delayMs });
  if (!parks) return pause(delayMs, ctx.signal);
  const why: Parked = {
    cause: needsPerson ? "needs_person" : "outage",
    source: source.name,
    message: redact(error.message),
    since: new Date(trouble.since).toISOString(),
    ...(!needsPerson && { givesUpAt: new Date(trouble.since + waitMs).toISOString() }),
  };
  trouble.parked = { until: now + delayMs, why };
  throw suspend(ctx, { until: now + delayMs });
}

/**
 * Makes a call, as often as it takes to outlast an outage of `source`. Any other fault is thrown, and so is an outage
 * inside a step that handles failure itself. An address that has never answered is taken to be wrong, and not down.
 */
export async function outlast<T>(ctx: OutageContext, source: Source, call: () => Promise<T>): Promise<T> {
  const { settings, store, parking, inbox, redact } = ctx.run;
  const waitMs = ctx.handlesFailure ? 0 : toMs(settings.outages?.wait ?? DEFAULT_OUTAGES.wait);
  const key = hashValue(redact([source.name, source.address]), 16);
  for (let tries = 1; ; tries++) {
    // The thousands of items of a forEach need not each find out for themselves.
    const { halt, parked } = (waitMs > 0 && parking.troubles.get(source.name)) || {};
    if (halt) throw halt;
    if (parked && parked.until > Date.now()) throw suspend(ctx, { until: parked.until });
    try {
      const value = await call();
      noteAnswer(store, key);
      const over = parking.troubles.get(source.name);
      parking.troubles.delete(source.name);
      if (over?.parked) inbox.wakeAll();
      return value;
    } catch (error) {
      passHalts(error, ctx.signal);
      if (waitMs === 0 || !isCadreError(error) || !error.outage) throw error;
      if (error.outage === "silent" && !(await hasAnswered(store, key))) throw error;
      await holdOff(ctx, source, error, tries, waitMs);
    }
  }
}
