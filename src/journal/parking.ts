import type { Parked } from "../core/outages.js";
import type { Halt } from "./halt.js";

/** What a run knows of one model or server that does not answer. Times are milliseconds since 1970. */
export interface Trouble {
  since: number;
  /** The run was already parked on it when this process took the run. */
  inherited?: boolean;
  /** Set when work is parked on it: no call is made to it before `until`. */
  parked?: { until: number; why: Parked };
  /** Set when the run has given up on it. */
  halt?: Halt;
}

/** The trouble that a run is waiting out, during one turn. The next turn learns from the summary when each began. */
export class Parking {
  /** By source. */
  readonly troubles: Map<string, Trouble>;
  /** A server or worker will take the run up again, so it need not hold this process while it waits. */
  readonly unattended: boolean;

  constructor(unattended: boolean, earlier: Parked[] = []) {
    this.unattended = unattended;
    this.troubles = new Map(
      earlier.map(({ source, since }) => [source, { since: Date.parse(since), inherited: true }]),
    );
  }

  /** Why work is parked, the oldest reason first. */
  reasons(): Parked[] {
    return [...this.troubles.values()]
      .sort((a, b) => a.since - b.since)
      .flatMap(({ parked }) => parked?.why ?? []);
  }
}
