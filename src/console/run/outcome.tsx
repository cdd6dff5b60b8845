import type { ComponentChildren } from "preact";
import type { Run } from "../../core/run.js";
import { dateTime } from "../format.js";
import { keyOf, PendingCard } from "../inbox/card.js";
import { Fold, LongList } from "../parts/list.js";
import { Notice, Section } from "../parts/page.js";
import { ResultView } from "../parts/value.js";
import { Files } from "./files.js";
import { RunRecord } from "./record.js";

/** What a run opens on: what it needs from a person, why it failed (`children`: where), or what it made. */
export function Outcome({ run, children }: { run: Run; children: ComponentChildren }) {
  const note = noteOn(run);
  const made = run.status === "succeeded" || run.files.length + run.results.length > 0;
  return (
    <>
      {run.pending.map((item) => (
        <PendingCard key={keyOf(run.id, item)} item={item} />
      ))}
      {run.error && (
        <Notice tone="error" title="Failed">
          {run.error.message}
        </Notice>
      )}
      {children}
      {note && <Notice tone="info">{note}</Notice>}
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {made && (
        <article class="card padded stack" aria-label="Result">
          <Section title={run.status === "succeeded" ? "Result" : "Made so far"}>
            {run.files.length > 0 && <Files run={run} />}
            {run.status === "succeeded" && <ResultView output={run.output} text={run.text} />}
            {run.results.length > 0 && (
              <LongList items={run.results} class="results">
                {({ step, ...result }) => (
                  <li key={step}>
                    {/* A graph's author chose its output; a request's may say little without these. */}
                    <Fold summary={`From ${step}`} open={!run.graph}>
                      <div class="stack">
                        <ResultView {...result} />
                      </div>
                    </Fold>
                  </li>
                )}
              </LongList>
            )}
          </Section>
        </article>
      )}
      <RunRecord run={run} />
    </>
  );
}

function noteOn({ status, pending, wakeAt }: Run): string | undefined {
  if (status === "queued") return "Queued. It goes on as soon as there is room.";
  if (status === "running" && pending.length === 0) return "At work. Choose a step to follow it.";
  if (status === "waiting" && wakeAt) return `It goes on by itself on ${dateTime(wakeAt)}.`;
  return status === "cancelled" ? "This run was cancelled." : undefined;
}
