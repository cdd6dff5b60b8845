import type { Decision, Pending } from "../../src/index.js";
import { dice } from "./dice.js";
import { type Entry, isWritten } from "./ledger.js";

/** What the person said of one write. It is noted before Cadre is told. */
export interface Verdict {
  /** The pending item, or the row of a batch. */
  id: string;
  key: string;
  action: "approve" | "edit" | "reject" | "repeat" | "leave_out" | "done" | "retry" | "failed";
  /** The text that may be written. */
  text: string;
  /** How long the server's log was at the time. */
  at: number;
}

export interface Temper {
  seed: number;
  /** Rejects some writes, leaves some out of a batch, and settles some as failed. */
  refusals: boolean;
  /** The chance that a run which has ended is rerun, although no outage calls for it. */
  reruns: number;
  /** Settles every unknown outcome this way, whatever the log says: the checks must then fail. */
  lie?: "done" | "retry";
}

type Row = Pick<Pending, "id" | "args">;

function verdictOn({ id, args = {} }: Row, item: Pending, ledger: Entry[], temper: Temper): Verdict {
  const [key, text] = [String(args.key), String(args.text)];
  const mood = dice(temper.seed, "person", item.kind, key);
  const refuses = (probability: number) => mood.chance(probability) && temper.refusals;
  const verdict = (action: Verdict["action"], allowed = text) => ({
    id,
    key,
    action,
    text: allowed,
    at: ledger.length,
  });
  if (item.kind === "unknown_outcome")
    return verdict(temper.lie ?? (isWritten(ledger, key) ? "done" : refuses(0.05) ? "failed" : "retry"));
  if (isWritten(ledger, key)) return verdict("repeat");
  if (refuses(0.03)) return verdict("reject");
  if (refuses(0.15) && item.items) return verdict("leave_out");
  return mood.chance(0.12) ? verdict("edit", `${text} (edited)`) : verdict("approve");
}

function decisionFor({ action, key, text }: Verdict): Decision {
  if (action === "done" || action === "retry" || action === "failed")
    return { action: "settle", outcome: action };
  if (action === "reject" || action === "repeat") return { action: "reject" };
  return { action: "approve", ...(action === "edit" && { args: { key, text } }) };
}

/** The next decision on a pending item. A row that is edited or rejected is decided before its batch. */
export function consider(item: Pending, ledger: Entry[], temper: Temper) {
  const verdicts = (item.items ?? [item]).map((row) => verdictOn(row, item, ledger, temper));
  const alone = verdicts.find(({ action }) => !item.items || !["approve", "leave_out"].includes(action));
  if (alone) return { id: alone.id, decision: decisionFor(alone), verdicts: [alone] };
  const except = verdicts.flatMap(({ action }, index) => (action === "leave_out" ? index + 1 : []));
  return { id: item.id, decision: { action: "approve", except } satisfies Decision, verdicts };
}
