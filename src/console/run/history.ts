import type { AnswerDelta, RunEvent } from "../../core/events.js";
import { RunTree, type TreeNode } from "../../core/tree.js";

/** A run's events so far: its tree, and a clock that stands still while the run is parked. */
export class History {
  readonly tree = new RunTree();
  /** When the run stopped and when it went on, in milliseconds since 1970. */
  readonly pauses: { from: number; to: number }[] = [];
  seq = 0;
  /** The run's answer, as far as it has been written. */
  answer = "";
  private startedAt: number | undefined;
  private stoppedAt: number | undefined;

  add(event: RunEvent | AnswerDelta): void {
    if (event.type === "answer.delta") this.answer += event.text;
    else if (event.type === "answer.reset") this.answer = "";
    else this.record(event);
  }

  private record(event: RunEvent): void {
    const at = Date.parse(event.at);
    this.seq = event.seq;
    this.startedAt ??= at;
    this.tree.add(event);
    if (event.type === "run.finished") this.stoppedAt ??= at;
    if (event.type === "run.started" && this.stoppedAt !== undefined) {
      this.pauses.push({ from: this.stoppedAt, to: at });
      this.stoppedAt = undefined;
    }
  }

  /** The working time from the run's start up to a moment, by default the present. */
  worked(moment = Date.now()): number {
    const at = Math.min(moment, this.stoppedAt ?? moment);
    const paused = this.pauses.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(at, to) - from), 0);
    return Math.max(0, at - (this.startedAt ?? at) - paused);
  }

  span({ startedAt, finishedAt }: TreeNode): { start: number; length: number } {
    const start = this.worked(Date.parse(startedAt));
    return { start, length: this.worked(finishedAt ? Date.parse(finishedAt) : undefined) - start };
  }
}
