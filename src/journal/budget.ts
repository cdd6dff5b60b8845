import pLimit, { type LimitFunction } from "p-limit";
import { toMs } from "../core/duration.js";
import type { Limits } from "../core/limits.js";
import type { ModelReply } from "../core/model.js";
import type { Usage } from "../core/run.js";
import { Halt } from "./halt.js";

/** What the whole tree of a run may spend, and has spent. Every check comes before the spending. */
export class Budget {
  readonly usage: Usage;
  /** Once set, nothing new starts. */
  draining = false;
  private modelCallsInFlight = 0;
  private readonly steps: Set<string>;
  private readonly startedAt: number;
  private readonly durationMs: number;
  private readonly slots: LimitFunction;
  readonly limits: Required<Limits>;

  constructor(limits: Required<Limits>, spent: { usage: Usage; activeMs: number; steps: string[] }) {
    this.limits = limits;
    this.usage = { ...spent.usage };
    this.steps = new Set(spent.steps);
    this.startedAt = performance.now() - spent.activeMs;
    this.durationMs = toMs(limits.duration);
    this.slots = pLimit(limits.concurrency);
  }

  get activeMs(): number {
    return Math.round(performance.now() - this.startedAt);
  }

  startStep(scope: string): void {
    this.checkTime();
    if (!this.steps.has(scope) && this.steps.size >= this.limits.steps) throw this.stop("steps");
    this.steps.add(scope);
  }

  fanOut(items: number): void {
    if (items > this.limits.fanOut) throw this.stop("fanOut", ` A forEach has ${items} items.`);
  }

  toolCall<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    return this.slots(() => {
      signal.throwIfAborted();
      this.checkTime();
      return call();
    });
  }

  modelCall(signal: AbortSignal, call: () => Promise<ModelReply>): Promise<ModelReply> {
    return this.toolCall(signal, async () => {
      const { usage, limits } = this;
      if (usage.modelCalls + this.modelCallsInFlight >= limits.modelCalls) throw this.stop("modelCalls");
      if (usage.inputTokens + usage.outputTokens >= limits.tokens) throw this.stop("tokens");
      if (usage.costUsd !== null && usage.costUsd >= limits.costUsd) throw this.stop("costUsd");
      this.modelCallsInFlight++;
      try {
        const reply = await call();
        usage.modelCalls++;
        usage.inputTokens += reply.usage.inputTokens;
        usage.outputTokens += reply.usage.outputTokens;
        if (reply.usage.costUsd !== null) usage.costUsd = (usage.costUsd ?? 0) + reply.usage.costUsd;
        return reply;
      } finally {
        this.modelCallsInFlight--;
      }
    });
  }

  private checkTime(): void {
    if (this.draining) throw new Halt("drain");
    if (this.activeMs >= this.durationMs) throw this.stop("duration");
  }

  private stop(limit: keyof Limits, detail = ""): Halt {
    const advice = `Its results are kept: resume it with a higher one (--limit ${limit}=…).`;
    return new Halt("limit", `The run reached its limit ${limit}: ${this.limits[limit]}.${detail} ${advice}`);
  }
}
