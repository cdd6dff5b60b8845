import { setTimeout as sleep } from "node:timers/promises";
import type { AnswerDelta, RunEvent } from "../core/events.js";
import { hasEnded } from "../core/run.js";
import { listenForAnswer, settleFromStore } from "./answer.js";
import { type Engine, rowOf } from "./engine.js";
import { type Carrying, POLL_MS } from "./follow.js";

const PAGE = 1000;

/** What listeners have heard and a reader has not yet taken. */
export class Backlog<T> {
  readonly items: T[] = [];
  private wake = () => {};

  readonly push = (item: T): void => {
    this.items.push(item);
    this.wake();
  };

  /** Yields the items as they come, until `over` has settled and none is left. */
  async *until(over: Promise<unknown>): AsyncGenerator<T> {
    let settled = false;
    void Promise.allSettled([over]).then(() => {
      settled = true;
      this.wake();
    });
    while (this.items.length > 0 || !settled) {
      if (this.items.length > 0) yield* this.items.splice(0);
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}

export interface EventRange {
  after?: number;
  follow?: boolean;
  signal?: AbortSignal;
  deltas?: boolean;
}

/** The stored events of a run. With `follow`, also those to come, until it has ended. */
export async function* eventsOf(
  engine: Engine,
  id: string,
  { after = 0, follow, signal, deltas }: EventRange,
): AsyncGenerator<RunEvent | AnswerDelta> {
  const heard = new Backlog<AnswerDelta>();
  const stopListening = deltas ? listenForAnswer(engine, id, heard.push) : undefined;
  const restOfAnswer = () => (deltas ? settleFromStore(engine, id).then(() => heard.items.splice(0)) : []);
  try {
    for (let seq = after; !signal?.aborted; ) {
      const row = await rowOf(engine, id);
      const events = row.seq > seq ? await engine.store.events(id, seq, PAGE) : [];
      for (const event of events) {
        // A reader may stop at the last event, so the answer is complete before it.
        if (event.type === "run.finished" && hasEnded(event.status)) yield* await restOfAnswer();
        yield event;
      }
      seq = events.at(-1)?.seq ?? seq;
      if (events.length === PAGE) continue;
      if (!follow || hasEnded(row.status)) return yield* await restOfAnswer();
      yield* heard.until(sleep(POLL_MS, undefined, { signal }));
      if (engine.closing) return;
    }
  } finally {
    stopListening?.();
  }
}

/** A run as its events, and then what `start` resolves to. Leaving early aborts the signal that `start` got. */
export async function* streamOf<T>(
  start: (carrying: Carrying) => Promise<T>,
  { signal, deltas, ...tracing }: Omit<Carrying, "onEvent" | "onDelta"> & { deltas?: boolean },
): AsyncGenerator<RunEvent | AnswerDelta, T> {
  const left = new AbortController();
  const heard = new Backlog<RunEvent | AnswerDelta>();
  const result = start({
    ...tracing,
    signal: signal ? AbortSignal.any([signal, left.signal]) : left.signal,
    onEvent: heard.push,
    onDelta: deltas ? heard.push : undefined,
  });
  try {
    yield* heard.until(result);
    return await result;
  } finally {
    // This does nothing to a run that has stopped already.
    left.abort();
    await result.catch(() => {});
  }
}
