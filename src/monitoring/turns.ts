import type { RunEvent } from "../core/events.js";
import type { Engine } from "../runs/engine.js";

export type RunStarted = Extract<RunEvent, { type: "run.started" }>;

/** Follows one turn at a run: what this process does from taking the lease to letting go. */
export interface TurnWatcher {
  hear(event: RunEvent): void;
  /** The turn is over. If the lease was lost, some of its starts have had no finish. */
  end?(): void;
}

/** Gives each turn in this process a watcher, which is dropped with the turn. Returns the way to stop. */
export function watchTurns(engine: Engine, begin: (started: RunStarted) => TurnWatcher): () => void {
  const watchers = new Map<string, TurnWatcher>();

  function listener(event: RunEvent): void {
    const { runId } = event;
    watchers.get(runId)?.hear(event);
    const turn = engine.driving.get(runId);
    if (event.type !== "run.started" || !turn) return;
    const watcher = begin(event);
    watchers.set(runId, watcher);
    void turn.done.then(() => {
      watchers.delete(runId);
      watcher.end?.();
    });
  }

  engine.listeners.add(listener);
  return () => engine.listeners.delete(listener);
}
