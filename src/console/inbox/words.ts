import { decidersOf } from "../../core/deciders.js";
import type { Run } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { count } from "../format.js";
import { MAIL } from "../parts/mail.js";

export function headline({ kind, agent, tool, items, run }: InboxItem): string {
  if (kind === "question") return `${run.graph ?? agent} has a question`;
  if (kind === "unknown_outcome")
    return tool === MAIL ? "Did this mail go out?" : `Did this ${tool} call go through?`;
  if (tool === MAIL) return `${agent} wants to send ${items ? `${count(items.length)} mails` : "a mail"}`;
  return `${agent} wants to call ${tool}${items ? ` ${count(items.length)} times` : ""}`;
}

/** The gate gives its reasons in the words of cadre.yaml. These are for somebody who has never opened it. */
const REASONS: [RegExp, string][] = [
  [/^\S+ may or may not have taken effect: (.*may or may not.*) It may or may not have happened\.$/s, "$1"],
  [
    /^mail\.send makes a change, and no rule allows it\./,
    "A mail cannot be taken back, and no rule allows sending it without a person's approval.",
  ],
  [
    /^(\S+) makes a change, and no rule allows it\./,
    "$1 changes something, and no rule lets it do so without a person's approval.",
  ],
  [
    /^(\S+) is not known to be read-only, and no rule allows it\./,
    "$1 may change something, and no rule lets it do so without a person's approval.",
  ],
  [
    /^A rule under permissions says to ask before \S+\./,
    "Your organisation has a rule that a person approves this first.",
  ],
  [
    /^This step has `effects: none`, and (\S+) does not say that it only reads\./,
    "This step is meant to change nothing, and $1 might.",
  ],
  [
    /^A model is handing stored data to (\S+), which reaches outside\./,
    "This would hand your data to $1, which reaches outside your organisation.",
  ],
  [
    /^The run (\S+) has already called \S+ for this\./,
    "An earlier run ($1) has already done this, so approving may do it twice.",
  ],
  [/^An earlier attempt .*/, "$& Approving may do it twice."],
];

export const whyAsked = (reason: string): string =>
  REASONS.reduce((text, [pattern, words]) => text.replace(pattern, words), reason);

export function whoDecides(item: InboxItem): string | undefined {
  if (item.approvers)
    return `${item.mine ? "For" : "Only"} ${decidersOf(item)} ${item.mine ? "to decide" : "can decide this"}.`;
  return item.mine ? undefined : "An operator or an administrator can decide this.";
}

/** The console signs so when the administrator's token is used, which is no person's. */
export const ADMINISTRATOR = "console";

export const deciderOf = ({ by, claimed }: Pick<Run["decisions"][number], "by" | "claimed">): string =>
  claimed ? (by === ADMINISTRATOR ? "The administrator" : `${by} (claimed)`) : by;
