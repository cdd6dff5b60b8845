const SECOND_MS = 1000;

/** The time in a case. It stands still while the run works, and jumps over each wait. */
export class CaseClock {
  waitedMs = 0;
  skips = 0;
  private askedMs = 0;
  private readonly start: number;

  constructor(now?: string) {
    this.start = now ? Date.parse(now) : Date.now();
  }

  get now(): string {
    return new Date(this.start + this.waitedMs).toISOString();
  }

  /** Rounds up to a second, since a little of a wait has passed by the time that the run reports it. */
  skip(ms: number): void {
    this.waitedMs += Math.ceil(Math.max(0, ms) / SECOND_MS) * SECOND_MS;
    this.skips++;
  }

  /** A wait that a tool loop asks for. It holds back the next turn, and not the other calls of this one. */
  skipAfterTurn(ms: number): void {
    this.askedMs = Math.max(this.askedMs, ms);
  }

  beginTurn(): void {
    this.waitedMs += this.askedMs;
    this.askedMs = 0;
  }
}
