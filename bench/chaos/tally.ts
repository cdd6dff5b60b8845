import { type Evidence, outageIn } from "./oracle.js";
import type { Verdict } from "./person.js";

const DECISIONS = {
  approve: "approvals",
  edit: "approvals with an edit",
  leave_out: "rows left out of a batch",
  reject: "rejections",
  repeat: "repeats held, and rejected",
  done: "unknown outcomes settled as done",
  retry: "unknown outcomes settled as retry",
  failed: "unknown outcomes settled as failed",
} as const satisfies Record<Verdict["action"], string>;

const ROWS = [
  "trials",
  "runs that succeeded",
  "runs that failed",
  "reruns that succeeded",
  "reruns that failed",
  "writes in the server's log",
  "kill -9",
  "freezes past the lease",
  "kills of PgBouncer",
  "crashes of PostgreSQL",
  "live runs hit by a kill or freeze",
  "trials with such a hit",
  "resumes by two processes at once",
  "server deaths before a write",
  "server deaths after a write",
  "time-outs before a write",
  "time-outs after a write",
  "long outages of the server",
  "long outages of the model",
  "passing outages of the model",
  "parkings",
  "model replies",
  "429 replies",
  "500 replies",
  "503 replies",
  "retries",
  "replans",
  ...Object.values(DECISIONS),
] as const;

type Row = (typeof ROWS)[number];

/** How much of each thing the trials met. */
export class Tally {
  readonly counts = Object.fromEntries(ROWS.map((row) => [row, 0])) as Record<Row, number>;

  add(row: Row, amount = 1): void {
    this.counts[row] += amount;
  }
}

export function countTrial(tally: Tally, runs: Evidence[]): void {
  for (const evidence of runs) {
    const { status, rerunOf } = evidence.run;
    if (status === "succeeded" || status === "failed")
      tally.add(`${rerunOf ? "reruns" : "runs"} that ${status}`);
    const outage = outageIn(evidence);
    if (outage) tally.add(`long outages of the ${outage}`);
  }
  const events = runs.flatMap((each) => each.events);
  const verdicts = runs.flatMap((each) => each.verdicts);
  const asked = runs.at(-1)?.asked ?? [];
  // A process that takes over a run in mid-flight closes the last holder's turn with this event.
  const hits = events.filter((event) => event.type === "run.finished" && event.status === "queued").length;
  tally.add("live runs hit by a kill or freeze", hits);
  tally.add("trials with such a hit", Math.min(hits, 1));
  tally.add("parkings", events.filter((event) => event.type === "run.finished" && event.parked).length);
  tally.add("retries", events.filter(({ type }) => type === "step.retried").length);
  tally.add("replans", events.filter((event) => event.type === "plan.made" && event.round > 1).length);
  for (const { status } of asked) tally.add(status === 200 ? "model replies" : `${status} replies`);
  // A decision is given again if a kill lost it.
  for (const { action } of new Map(verdicts.map((verdict) => [verdict.id, verdict])).values())
    tally.add(DECISIONS[action]);
}
