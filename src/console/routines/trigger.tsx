import { FolderInput, Mail, Webhook } from "lucide-preact";
import type { TriggerStatus } from "../../core/triggers.js";
import { runLink } from "../address.js";
import { LongList } from "../parts/list.js";
import { Moment, Notice, Section } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { statusOf } from "./schedule.js";

const EVENTS_AT_FIRST = 5;

export const TRIGGERS = {
  webhook: [Webhook, "When another system calls"],
  file: [FolderInput, "When a file arrives"],
  mail: [Mail, "When a mail arrives"],
} as const;

const REASONS = {
  started: undefined,
  duplicate: "It had come before, so no second run was started.",
  ignored: "It does not meet the trigger's condition.",
  refused: "It does not fit the routine's inputs.",
};

export function TriggerCard({ kind, source, problem, recent }: TriggerStatus) {
  const [Icon, title] = TRIGGERS[kind];
  return (
    <article class="card" aria-label="Trigger">
      <header class="card-head">
        <span class="avatar info">
          <Icon />
        </span>
        <div>
          <h2>{title}</h2>
          <p class="muted">{source}</p>
        </div>
      </header>
      <div class="padded stack">
        {problem && <Notice tone="warning">{problem}</Notice>}
        <Section title="Latest events">
          {recent.length === 0 && <p class="muted">Nothing has arrived yet.</p>}
          <LongList items={[...recent.entries()]} class="slots" first={EVENTS_AT_FIRST}>
            {([index, { at, summary, outcome, runId, error, status }]) => (
              <li key={index}>
                <span class="clip">{runId ? <a href={runLink(runId)}>{summary}</a> : summary}</span>
                <Status status={statusOf({ status, outcome })} />
                <small>
                  <Moment at={at} /> {outcome !== "started" && `· ${error ?? REASONS[outcome]}`}
                </small>
              </li>
            )}
          </LongList>
        </Section>
      </div>
    </article>
  );
}
