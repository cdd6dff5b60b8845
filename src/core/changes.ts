import type { Effect, Run } from "./run.js";

const CALLS_SPELT_OUT = 3;
const ARGS_CHARS = 160;

const HEADINGS = { done: "Changed", unknown: "May have changed", failed: "Tried, and failed" } as const;

type Call = Pick<Effect, "tool" | "status"> & Partial<Pick<Effect, "args">>;

function withArgs({ tool, args }: Call): string {
  const characters = [...JSON.stringify(args ?? {}).slice(0, 2 * ARGS_CHARS + 2)];
  const shown = characters.slice(0, ARGS_CHARS).join("") + (characters.length > ARGS_CHARS ? "…" : "");
  return args ? `${tool} ${shown}` : tool;
}

/** A few calls to a tool are spelt out, and many are counted. */
function linesFor(calls: Call[]): string[] {
  return [...new Set(calls.map(({ tool }) => tool))].flatMap((tool) => {
    const own = calls.filter((call) => call.tool === tool);
    return own.length > (own[0]?.args ? CALLS_SPELT_OUT : 1)
      ? `${tool}, ${own.length} times`
      : own.map(withArgs);
  });
}

/**
 * What a run has changed, or that it has changed nothing, and why if nothing was needed. It comes from the run's
 * records and never from a model, and every place that shows an answer shows it in these words.
 */
export function changesOf(
  run: Pick<Run, "status" | "outcome" | "reason" | "rerunOf" | "unrecorded" | "dryRun"> & { effects: Call[] },
): string {
  const { status, outcome, reason, rerunOf, unrecorded, effects } = run;
  const open = status === "queued" || status === "running" || status === "waiting";
  const limits = [unrecorded && " through Cadre's tools", rerunOf && " by this rerun", open && " so far"];
  const nothing = `Nothing ${open ? "has been" : "was"} changed${limits.filter(Boolean).join("")}.`;
  return [
    ...(outcome === "not_needed" ? [`Not needed: ${reason}`] : []),
    ...(effects.every((call) => call.status === "failed")
      ? [run.dryRun ? `This is a rehearsal. ${nothing}` : nothing]
      : []),
    ...Object.entries(HEADINGS).flatMap(([wanted, heading]) =>
      linesFor(effects.filter((call) => call.status === wanted)).map((line) => `${heading}: ${line}`),
    ),
    ...(unrecorded ? ["An agent ran a graph of its own, whose changes are not recorded."] : []),
    ...(rerunOf ? [`What the run ${rerunOf} changed before is listed with that run.`] : []),
  ].join("\n");
}

/** The run with its effects' arguments left out, for a place that lists them apart or must not hold them. */
export const withoutArguments = <R extends { effects: Call[] }>(run: R) => ({
  ...run,
  effects: run.effects.map(({ tool, status }) => ({ tool, status })),
});
