import type { Effect, Run } from "../../core/run.js";
import { asText, count, plural } from "../format.js";
import { deciderOf } from "../inbox/words.js";
import { Fold, LongList } from "../parts/list.js";
import { isMail, Mail } from "../parts/mail.js";
import { Moment, Section } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { Arguments, gist } from "../parts/value.js";

const DECIDED: Record<string, string> = {
  approve: "Approved",
  reject: "Rejected",
  revise: "Sent back",
  answer: "Answered",
  settle: "Settled",
  expire: "Ran out of time",
  leave_out: "Left out",
};

/** What a run did to the world, what people decided, who was told, and what it was given. */
export function RunRecord({ run }: { run: Run }) {
  const { effects, decisions, notices = [], inputs, request = "" } = run;
  // A call that is under way has no outcome on record yet, which is no cause for alarm.
  const inFlight = run.status === "running" && !run.pending.some(({ kind }) => kind === "unknown_outcome");
  const given = Object.entries({ ...(request.length > 120 && { request }), ...inputs }).filter(
    ([, value]) => value !== "",
  );
  if (effects.length + decisions.length + notices.length + given.length === 0) return null;
  return (
    <article class="card padded stack" aria-label="Record">
      {effects.length > 0 && (
        <Section title={effects.length > 1 ? plural(effects.length, "change") : "Change"}>
          <Effects effects={effects} inFlight={inFlight} />
        </Section>
      )}
      {decisions.length > 0 && (
        <Section title="Decisions">
          <Decisions decisions={decisions} />
        </Section>
      )}
      {notices.length > 0 && (
        <Section title="Notices">
          <ul class="lines">
            {notices.map(({ occasion, channel, to, status, tries, error }, index) => (
              <li key={index}>
                <span>
                  <b>Run {occasion}</b>, by {channel}
                  {to && ` to ${to}`}
                  {error && status !== "sent" && <small>{` (${error}; tries: ${tries})`}</small>}
                </span>
                <Status status={status} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {given.length > 0 && (
        <Section title="Given">
          <Arguments args={Object.fromEntries(given)} />
        </Section>
      )}
    </article>
  );
}

type Decided = Run["decisions"][number];

const OUTCOMES: Record<string, string> = {
  done: "It went through.",
  retry: "It was to be sent again.",
  failed: "It did not go through.",
};

function detailOf({ question, answer, note, outcome = "", edited }: Decided): string {
  const given = answer === undefined ? undefined : `“${asText(answer)}”`;
  return [question, given, note && `“${note}”`, OUTCOMES[outcome], edited && "With an edit."]
    .filter(Boolean)
    .join(" ");
}

/** The rows of a batch that were decided together are one line. */
export function Decisions({ decisions }: Pick<Run, "decisions">) {
  const groups = new Map<string, Decided & { size: number }>();
  for (const decision of decisions) {
    const list = decision.step.replace(/\[.*/, "");
    const key = JSON.stringify([list, decision.action, decision.by, decision.at, detailOf(decision)]);
    const group = groups.get(key);
    groups.set(key, group ? { ...group, step: list, size: group.size + 1 } : { ...decision, size: 1 });
  }
  return (
    <LongList items={[...groups.values()]} class="decisions">
      {({ size, ...decision }) => (
        <li key={decision.id}>
          <span>
            <b>{DECIDED[decision.action] ?? decision.action}</b>{" "}
            {size > 1 ? `${count(size)} calls of ${decision.step}` : decision.step}
          </span>
          <span class="muted">
            {deciderOf(decision)}, <Moment at={decision.at} />
          </span>
          {detailOf(decision) && <p class="verbatim">{detailOf(decision)}</p>}
        </li>
      )}
    </LongList>
  );
}

export function Effects({ effects, inFlight }: { effects: Effect[]; inFlight?: boolean }) {
  // Among hundreds, those that went wrong must not be out of sight.
  const sorted = effects.toSorted((a, b) => Number(a.status === "done") - Number(b.status === "done"));
  return (
    <LongList items={sorted} class="effects">
      {({ id, tool, args, status }) => (
        <li key={id}>
          <Fold
            summary={
              <>
                <b>{tool}</b> <span class="clip muted">{gist(args)}</span>{" "}
                <Status status={inFlight && status === "unknown" ? "running" : status} />
              </>
            }
          >
            {isMail(tool, args) ? <Mail args={args} /> : <Arguments args={args} />}
          </Fold>
        </li>
      )}
    </LongList>
  );
}
