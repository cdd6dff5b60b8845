import { CircleHelp, Mail, MessageCircleQuestion, ShieldCheck } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Decision } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path, Refusal, send } from "../api.js";
import { dateTime, titleOf } from "../format.js";
import { MAIL } from "../parts/mail.js";
import { Moment } from "../parts/page.js";
import { Approval } from "./approval.js";
import { type Draft, useDraft } from "./draft.js";
import { Question } from "./question.js";
import { Receipt } from "./receipt.js";
import { Settlement } from "./settlement.js";
import { ADMINISTRATOR, headline, whoDecides, whyAsked } from "./words.js";

export interface Deciding {
  item: InboxItem;
  draft: Draft;
  decide(decision: Decision): Promise<void>;
  /** The pointer or the focus is on the card. */
  inUse(): boolean;
  /** Closes the form that is open. */
  back(): void;
}

const KINDS = {
  approval: [ShieldCheck, Approval],
  question: [MessageCircleQuestion, Question],
  unknown_outcome: [CircleHelp, Settlement],
} as const;

interface CardProps {
  item: InboxItem;
  gone: boolean;
  folded: boolean;
  named?: boolean;
}

export function Card({ item, gone, folded, named }: CardProps) {
  const card = useRef<HTMLElement>(null);
  const draft = useDraft(item);
  // Until the server has answered, nobody knows whether a decision that was sent is the one that counts.
  const [sent, setSent] = useState<Decision | "unanswered">();
  const own = sent === "unanswered" ? undefined : sent;
  const closed = gone || own !== undefined;
  // A decided card keeps its height, so that the next one's buttons do not come to lie under the pointer.
  const height = useRef<number | undefined>(undefined);
  height.current = closed ? (height.current ?? card.current?.offsetHeight) : undefined;
  const takeFocus = () => card.current?.focus({ preventScroll: true });
  if (closed && card.current?.contains(document.activeElement)) takeFocus();

  async function decide(decision: Decision) {
    setSent("unanswered");
    await send(path`pending/${item.id}?by=${ADMINISTRATOR}`, decision).catch((error) => {
      if (error instanceof Refusal) setSent(undefined);
      throw error;
    });
    setSent(decision);
    draft.spend(decision);
  }
  function back() {
    takeFocus();
    draft.close();
  }
  const inUse = () => card.current?.matches(":hover, :focus-within") ?? false;

  const [KindIcon, Body] = KINDS[item.kind];
  const Icon = item.kind === "approval" && item.tool === MAIL ? Mail : KindIcon;
  const terms = [whoDecides(item), item.dueAt && `Open until ${dateTime(item.dueAt)}.`].filter(Boolean);
  return (
    <article
      ref={card}
      class={`card ${closed ? "decided" : "pending"}`}
      style={{ minHeight: closed && !folded ? `${height.current}px` : undefined }}
      aria-label={closed ? `No longer open: ${titleOf(item.run)}` : headline(item)}
      tabIndex={-1}
    >
      {closed ? (
        <Receipt item={item} own={own} unsent={sent ? undefined : draft.unsent()} named={named} />
      ) : (
        <>
          <header class="card-head">
            <span class="avatar">
              <Icon />
            </span>
            <div>
              <h2>{headline(item)}</h2>
              {named && (
                <p class="muted clip">
                  <Moment at={item.run.createdAt} /> · <a href={runLink(item.run.id)}>{titleOf(item.run)}</a>
                </p>
              )}
            </div>
          </header>
          <div class="padded stack">
            {(item.reason || terms.length > 0) && (
              <p class="why">
                {item.reason && <b>Why it asks: </b>}
                {[item.reason && whyAsked(item.reason), ...terms].filter(Boolean).join(" ")}
              </p>
            )}
            <Body item={item} draft={draft} decide={decide} inUse={inUse} back={back} />
          </div>
        </>
      )}
    </article>
  );
}
