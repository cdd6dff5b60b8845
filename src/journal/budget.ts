import pLimit, { type LimitFunction } from "p-limit";
import { toMs } from "../core/duration.js";
import { limitMessage } from "../core/limit-reached.js";
import { DEFAULT_LIMITS, type Limits } from "../core/limits.js";
import type { ModelReply } from "../core/model.js";
import type { Usage } from "../core/run.js";
import { Halt } from "./halt.js";

/** The scope of the step that holds this one, if that is a forEach item or stands inside one. */
const holderOf = (scope: string) => /^(.*\[\d+\].*)\/\d+\/[^/[!]+$/.exec(scope)?.[1];

/** What all the agents of a run may spend, and have spent. Limits are checked before each call or step. */
export class Budget {
  readonly usage: Usage;
  /** Once set, nothing new starts. */
  draining = false;
  private modelCallsInFlight = 0;
  private readonly steps = new Set<string>();
  /** The steps inside a forEach that hold other steps. They are not counted, so an item costs only its own work. */
  private readonly holders = new Set<string>();
  private readonly startedAt: number;
  private readonly durationMs: number;
  private readonly slots: LimitFunction;
  readonly limits: Required<Limits>;

  /** The limit on cost is the user's own. The default one stops a run only for costs that are not from list prices. */
  private readonly hasCostLimit: boolean;

  constructor(given: Limits, spent: { usage: Usage; activeMs: number; steps: string[] }) {
    const limits = { ...DEFAULT_LIMITS, ...given };
    this.limits = limits;
    this.hasCostLimit = given.costUsd !== undefined;
    this.usage = { ...spent.usage };
    for (const scope of spent.steps) this.count(scope);
    this.startedAt = performance.now() - spent.activeMs;
    this.durationMs = toMs(limits.duration);
    this.slots = pLimit(limits.concurrency);
  }

  get activeMs(): number {
    return Math.round(performance.now() - this.startedAt);
  }

  startStep(scope: string): void {
    this.checkTime();
    const holder = holderOf(scope);
    const isFree = this.steps.has(scope) || (holder !== undefined && !this.holders.has(holder));
    if (!isFree && this.steps.size - this.holders.size >= this.limits.steps) throw this.stop("steps");
    this.count(scope);
  }

  private count(scope: string): void {
    const holder = holderOf(scope);
    if (holder !== undefined) this.holders.add(holder);
    this.steps.add(scope);
  }

  fanOut(items: number): void {
    if (items > this.limits.fanOut) throw this.stop("fanOut", items);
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
      const excused = this.hasCostLimit ? 0 : (usage.listedUsd ?? 0);
      if (usage.costUsd !== null && usage.costUsd - excused >= limits.costUsd) throw this.stop("costUsd");
      this.modelCallsInFlight++;
      try {
        const reply = await call();
        usage.modelCalls++;
        usage.inputTokens += reply.usage.inputTokens;
        usage.outputTokens += reply.usage.outputTokens;
        if (reply.usage.costUsd !== null) usage.costUsd = (usage.costUsd ?? 0) + reply.usage.costUsd;
        if (reply.usage.listedUsd) usage.listedUsd = (usage.listedUsd ?? 0) + reply.usage.listedUsd;
        return reply;
      } finally {
        this.modelCallsInFlight--;
      }
    });
  }

  /** What the user should know of the limit on cost, after a call to `model` that cost `costUsd`. */
  costWarning(model: string, costUsd: number | null): string | undefined {
    const { usage, limits } = this;
    if (this.hasCostLimit)
      return costUsd === null
        ? `The limit costUsd cannot count calls to the model ${model}, since no price is known for it. Set its \`price\` in cadre.yaml.`
        : undefined;
    return usage.listedUsd && (usage.costUsd ?? 0) >= limits.costUsd
      ? `At list prices this run has cost $${limits.costUsd} or more. To stop runs at a cost, set costUsd under limits in cadre.yaml.`
      : undefined;
  }

  private checkTime(): void {
    if (this.draining) throw new Halt("drain");
    if (this.activeMs >= this.durationMs) throw this.stop("duration");
  }

  private stop(name: keyof Limits, needed?: number): Halt {
    return new Halt("limit", limitMessage({ name, value: String(this.limits[name]), needed }));
  }
}
