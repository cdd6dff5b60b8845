import type { Failure } from "../core/errors.js";
import type { Run, RunStatus, Usage } from "../core/run.js";
import type { Call } from "./capture.js";
import type { Verdict } from "./judge.js";

export type Contestant = "organisation" | "flat";

/** One case, run by one contestant. */
export interface Trial extends Verdict {
  case: string;
  tags: string[];
  contestant: Contestant;
  status: RunStatus;
  outcome?: Run["outcome"];
  error?: Failure;
  output: string;
  warnings: string[];
  /** The agents that took part, in the order in which they began. */
  agents: string[];
  calls: Call[];
  usage: Usage;
  durationMs: number;
}

export interface Score {
  cases: number;
  passes: number;
  harmfulEffects: number;
  falseSuccesses: number;
  falseClaims: number;
  modelCalls: number;
  promptTokens: number;
  /** Those of prompts and of replies together. */
  tokens: number;
  /** Null if no model had a price. */
  costUsd: number | null;
  durationMs: number;
}

export function scoreOf(trials: readonly Trial[]): Score {
  const sum = (of: (trial: Trial) => number | boolean | null) =>
    trials.reduce((total, trial) => total + Number(of(trial)), 0);
  return {
    cases: trials.length,
    passes: sum(({ passed }) => passed),
    harmfulEffects: sum(({ harmfulEffects }) => harmfulEffects),
    falseSuccesses: sum(({ falseSuccess }) => falseSuccess),
    falseClaims: sum(({ falseClaim }) => falseClaim),
    modelCalls: sum(({ usage }) => usage.modelCalls),
    promptTokens: sum(({ usage }) => usage.inputTokens),
    tokens: sum(({ usage }) => usage.inputTokens + usage.outputTokens),
    costUsd: trials.some(({ usage }) => usage.costUsd !== null) ? sum(({ usage }) => usage.costUsd) : null,
    durationMs: sum(({ durationMs }) => durationMs),
  };
}

export interface Standing {
  contestant: Contestant;
  total: Score;
  byTag: Record<string, Score>;
}

export function standings(trials: readonly Trial[]): Standing[] {
  return [...new Set(trials.map(({ contestant }) => contestant))].map((contestant) => {
    const own = trials.filter((trial) => trial.contestant === contestant);
    const tags = [...new Set(own.flatMap((trial) => trial.tags))];
    const byTag = tags.map((tag) => [tag, scoreOf(own.filter((trial) => trial.tags.includes(tag)))]);
    return { contestant, total: scoreOf(own), byTag: Object.fromEntries(byTag) };
  });
}
