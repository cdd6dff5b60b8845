import { CircleHelp, MessageCircleQuestion, ShieldCheck } from "lucide-preact";
import type { Decision, Pending } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path, send } from "../api.js";
import { titleOf } from "../format.js";
import { type Action, useAction } from "../hooks.js";
import { Fault, Moment } from "../parts/page.js";
import { Approval } from "./approval.js";
import { Question } from "./question.js";
import { Settlement } from "./settlement.js";

export interface Deciding {
  item: Pending;
  action: Action;
  decide(decision: Decision): Promise<unknown>;
}

const KINDS = {
  approval: [ShieldCheck, Approval],
  question: [MessageCircleQuestion, Question],
  unknown_outcome: [CircleHelp, Settlement],
} as const;

/** A batch that has changed is a new card: what was ticked in the old one no longer applies. */
export const keyOf = (item: Pending): string => `${item.id} ${item.items?.length}`;

function headline({ kind, agent, tool, items }: Pending): string {
  if (kind === "question") return `${agent} has a question`;
  if (kind === "unknown_outcome") return `Did this ${tool} call go through?`;
  return `${agent} wants to call ${tool}${items ? ` ${items.length} times` : ""}`;
}

export function PendingCard({ item, run }: { item: Pending; run?: InboxItem["run"] }) {
  const action = useAction();
  const [Icon, Body] = KINDS[item.kind];
  const decide = (decision: Decision) => send(path`pending/${item.id}?by=console`, decision);
  return (
    <article class="card pending" aria-label={headline(item)}>
      <header class="card-head">
        <span class="avatar">
          <Icon />
        </span>
        <div>
          <h2>{headline(item)}</h2>
          {run && (
            <p class="muted clip">
              <Moment at={run.createdAt} /> · <a href={runLink(run.id)}>{titleOf(run)}</a>
            </p>
          )}
        </div>
      </header>
      <div class="padded stack">
        {item.reason && <p class="muted">{item.reason}</p>}
        <Body item={item} action={action} decide={decide} />
        <Fault of={action} />
      </div>
    </article>
  );
}
