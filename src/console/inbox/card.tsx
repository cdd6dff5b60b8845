import { CircleHelp, MessageCircleQuestion, ShieldCheck } from "lucide-preact";
import type { Decision, Pending } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path, send } from "../api.js";
import { count, titleOf } from "../format.js";
import { type Action, useAction } from "../hooks.js";
import { Fault, Moment } from "../parts/page.js";
import { Approval } from "./approval.js";
import { Question } from "./question.js";
import { Settlement } from "./settlement.js";

export interface Deciding {
  item: Pending;
  action: Action;
  /** `id` names one row of a batch. */
  decide(decision: Decision, id?: string): Promise<unknown>;
}

const KINDS = {
  approval: [ShieldCheck, Approval],
  question: [MessageCircleQuestion, Question],
  unknown_outcome: [CircleHelp, Settlement],
} as const;

/** A batch's id changes with its rows. Its card must stay, or rows that were unticked would be ticked again. */
export const keyOf = (runId: string, { id, items, step, tool, reason }: Pending): string =>
  items ? JSON.stringify([runId, step, tool, reason]) : id;

function headline({ kind, agent, tool, items }: Pending): string {
  if (kind === "question") return `${agent} has a question`;
  if (kind === "unknown_outcome") return `Did this ${tool} call go through?`;
  return `${agent} wants to call ${tool}${items ? ` ${count(items.length)} times` : ""}`;
}

export function PendingCard({ item, run }: { item: Pending; run?: InboxItem["run"] }) {
  const action = useAction();
  const [Icon, Body] = KINDS[item.kind];
  const decide = (decision: Decision, id = item.id) => send(path`pending/${id}?by=console`, decision);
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
