import { exactTime } from "../format.js";
import { ActionButton } from "../parts/action.js";
import { Facts } from "../parts/page.js";
import { Call } from "./call.js";
import type { Deciding } from "./card.js";
import type { Row } from "./rows.js";

const OUTCOMES = [
  ["done", "It went through"],
  ["retry", "It did not: send it again"],
  ["failed", "It did not: fail the step"],
] as const;

export function Settlement({ item: { tool, sentAt, messageId, mine }, draft, decide }: Deciding) {
  return (
    <>
      <Call tool={tool} row={draft.rows[0] as Row} />
      {sentAt && (
        <Facts of={{ "Tried on": exactTime(sentAt), "Message-ID": messageId && <code>{messageId}</code> }} />
      )}
      {messageId && (
        <small>The recipient, or whoever runs your mail server, can search for that Message-ID.</small>
      )}
      {mine && (
        <div class="buttons">
          {OUTCOMES.map(([outcome, label]) => (
            <ActionButton key={outcome} class="choice" act={() => decide({ action: "settle", outcome })}>
              {label}
            </ActionButton>
          ))}
        </div>
      )}
    </>
  );
}
