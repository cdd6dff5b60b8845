import { CircleCheck, CircleMinus, TriangleAlert } from "lucide-preact";
import type { Decision, PendingState } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path } from "../api.js";
import { count, plural, titleOf } from "../format.js";
import { useLoaded } from "../hooks.js";
import { MAIL } from "../parts/mail.js";
import { gist } from "../parts/value.js";
import { type Row, rowsOf } from "./rows.js";
import { deciderOf } from "./words.js";

const DID: Record<string, string> = {
  approve: "approved this",
  reject: "rejected this",
  revise: "asked for a change",
  answer: "answered this",
  settle: "said what came of this",
  leave_out: "left this out",
};

interface ReceiptProps {
  item: InboxItem;
  /** The decision, if it was made on this card. */
  own?: Decision;
  /** What was begun on this card and came to nothing. */
  unsent?: string;
  named?: boolean;
}

/** What stands in a card's place once it is no longer open. */
export function Receipt({ item, own, unsent, named }: ReceiptProps) {
  const rows = rowsOf(item);
  const { id, args } = rows[0] as Row;
  const { data: state } = useLoaded<PendingState>(own ? undefined : path`pending/${id}`);
  const lost = state?.status === "open" ? undefined : state && unsent;
  const Icon = lost
    ? TriangleAlert
    : own?.action === "approve" || own?.action === "answer"
      ? CircleCheck
      : CircleMinus;
  return (
    <div class={`receipt ${lost ? "held" : Icon === CircleCheck ? "good" : "idle"}`} role="status">
      <Icon />
      <div>
        <b>
          {own ? ownWords(own, rows.length) : wordsFor(state, rows.length)} {lost}
        </b>
        <p class="muted clip">
          {named && <a href={runLink(item.run.id)}>{titleOf(item.run)}</a>}
          {named && " · "}
          {/* The arguments that went may be other than those that the card began with. */}
          {item.question ??
            (own?.action === "approve" && !item.items
              ? gist(own.args ?? args)
              : plural(rows.length, item.tool === MAIL ? "mail" : `${item.tool} call`))}
        </p>
      </div>
    </div>
  );
}

function ownWords(decision: Decision, rows: number): string {
  if (decision.action === "revise") return "You asked for a change. The new draft will ask again.";
  const out = decision.action === "approve" ? (decision.except?.length ?? 0) : 0;
  if (out === rows) return `You ${DID.leave_out}.`;
  if (decision.action === "approve" && rows > 1)
    return `You approved ${count(rows - out)} of ${count(rows)}.`;
  return `You ${DID[decision.action]}.`;
}

function wordsFor(state: PendingState | undefined, rows: number): string {
  if (state?.status === "open") return "This still waits, but no longer in this part of the list.";
  const { decision } = state ?? {};
  if (!decision) return "This no longer needs a decision.";
  if (decision.action === "expire") return "The time for deciding this ran out.";
  // The first call's decision need not be that of the others.
  return `${deciderOf(decision)} ${(rows === 1 && DID[decision.action]) || "decided this"}.`;
}
