import type { ComponentChildren } from "preact";
import { changesOf, withoutArguments } from "../../core/changes.js";
import type { Run } from "../../core/run.js";
import { Fold, LongList } from "../parts/list.js";
import { Notice, Section } from "../parts/page.js";
import { ResultView } from "../parts/value.js";
import { RunPicture } from "../plan/run-plan.js";
import { Deeds } from "../routines/deeds.js";
import { Files } from "./files.js";
import { noteOn } from "./note.js";
import { RunRecord } from "./record.js";

/** What a run opens on: why it failed (`children`: where), or what it made. */
export function Outcome({ run, children }: { run: Run; children: ComponentChildren }) {
  const note = noteOn(run);
  const made = run.status === "succeeded" || run.files.length + run.results.length > 0;
  return (
    <>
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
      {run.status !== "running" && run.status !== "queued" && (
        <ul class="card lines changes" aria-label="Changes">
          {changesOf(withoutArguments(run))
            .split("\n")
            .map((line, index) => (
              <li key={index}>{line}</li>
            ))}
        </ul>
      )}
      {run.wouldSend && run.finishedAt && (
        <article class="card padded stack" aria-label="Rehearsal">
          <Deeds verb="would make" text="" writes={run.wouldSend} />
        </article>
      )}
      {made && (
        <article class="card padded stack" aria-label="Result">
          <Section title={run.status === "succeeded" ? "Result" : "Made so far"}>
            {run.files.length > 0 && <Files run={run} />}
            {run.status === "succeeded" &&
              (run.planOnly ? <RunPicture run={run} /> : <ResultView output={run.output} text={run.text} />)}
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
