import type { AnswerDelta } from "../core/events.js";
import type { Draft } from "../core/watch.js";
import { readResult } from "../journal/results.js";
import { type Engine, rowOf } from "./engine.js";

type Listener = (delta: AnswerDelta) => void;

/**
 * A run's answer as its listeners in this process have heard it. It exists only while somebody listens.
 * The text since the last `answer.reset` is the run's `text` in the end, or nothing if the run has not succeeded.
 */
export class LiveAnswer {
  readonly listeners = new Set<Listener>();
  /** What the listeners have heard since the last reset. */
  shown = "";
  private held: string[] = [];
  private current: Draft | undefined;
  private readonly runId: string;

  constructor(runId: string) {
    this.runId = runId;
  }

  /** Withdraws the last draft, which can write no more, and starts another. */
  draft(redactPiece: (piece: string) => string): Draft {
    this.reset();
    const draft: Draft = {
      write: (text) => this.current === draft && this.say(redactPiece(text)),
      hold: (text) => this.current === draft && this.held.push(text),
      withdraw: () => this.current === draft && this.reset(),
    };
    this.current = draft;
    return draft;
  }

  /** Brings the listeners to `text`, whatever was drafted. */
  settle(text: string): void {
    if (!text.startsWith(this.shown)) this.reset();
    for (const piece of this.held.splice(0)) if (text.startsWith(piece, this.shown.length)) this.say(piece);
    this.say(text.slice(this.shown.length));
    this.current = undefined;
  }

  private say(text: string): void {
    this.shown += text;
    if (text !== "") this.tell({ type: "answer.delta", runId: this.runId, text });
  }

  private reset(): void {
    if (this.shown !== "") this.tell({ type: "answer.reset", runId: this.runId });
    this.shown = "";
    this.held = [];
    this.current = undefined;
  }

  private tell(delta: AnswerDelta): void {
    for (const listener of this.listeners) listener(delta);
  }
}

/** Tells `listener`, which must not throw, a run's answer from its start. Returns the way to stop listening. */
export function listenForAnswer({ answers }: Engine, runId: string, listener: Listener): () => void {
  const answer = answers.get(runId) ?? new LiveAnswer(runId);
  answers.set(runId, answer);
  answer.listeners.add(listener);
  if (answer.shown !== "") listener({ type: "answer.delta", runId, text: answer.shown });
  return () => {
    answer.listeners.delete(listener);
    if (answer.listeners.size === 0) answers.delete(runId);
  };
}

/** Gives the listeners the stored answer of a run that has succeeded, which another process may have written. */
export async function settleFromStore(engine: Engine, id: string): Promise<void> {
  const { status, output } = await rowOf(engine, id);
  if (status === "succeeded" && output)
    engine.answers.get(id)?.settle((await readResult(engine.store, id, output)).text);
}
