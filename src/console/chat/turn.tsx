import { CalendarPlus, FileText, ListTree, LoaderCircle, Play, RotateCw, Square } from "lucide-preact";
import { changesOf, withoutArguments } from "../../core/changes.js";
import type { Diagram } from "../../core/diagram.js";
import type { Run, RunSummary } from "../../core/run.js";
import { chatLink, go, runLink, saveLink } from "../address.js";
import { path, send, startRun } from "../api.js";
import { useLoaded } from "../hooks.js";
import { PendingCards } from "../inbox/cards.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { Fold } from "../parts/list.js";
import { Markdown } from "../parts/markdown.js";
import { Moment, Notice, When } from "../parts/page.js";
import { ResultView } from "../parts/value.js";
import { RunPicture } from "../plan/run-plan.js";
import { Files } from "../run/files.js";
import type { History } from "../run/history.js";
import { noteOn } from "../run/note.js";
import { Decisions } from "../run/record.js";

interface TurnProps {
  thread: string;
  summary: RunSummary;
  latest: boolean;
  /** For the one turn whose events are followed. */
  live?: { run?: Run; history: History };
}

const isAtWork = ({ status }: RunSummary) => status === "queued" || status === "running";

/** A request, and what came of it. */
export function Turn({ thread, summary, latest, live }: TurnProps) {
  const { id, request, graph, attachments = [], createdAt, finishedAt } = summary;
  const own = useLoaded<Run>(path`runs/${id}`, {
    version: Date.parse(finishedAt ?? createdAt),
    everyMs: (run) => (run?.finishedAt ? undefined : 3000),
  });
  const again = (summary.rerunOf && "Try again.") || (summary.plan && "Run this plan.");
  return (
    <li>
      <div class="said">
        <p>{again || request || `Run ${graph}.`}</p>
        {!again &&
          attachments.map((name) => (
            <span key={name} class="chip">
              <FileText /> <span class="clip">{name}</span>
            </span>
          ))}
      </div>
      <article class="reply" aria-label="Answer">
        <img src="icon.svg" alt="" width="28" height="28" />
        <div class="stack">
          <When loaded={live?.run ? { data: live.run } : own}>
            {(run) => (
              <>
                <Reply run={run} history={live?.history} latest={latest} />
                <footer class="buttons">
                  <Choices run={run} thread={thread} latest={latest} />
                  {!live && (
                    <a class="button quiet" href={chatLink(thread, id)}>
                      <ListTree /> Show its steps
                    </a>
                  )}
                  <small>
                    <Moment at={createdAt} />
                  </small>
                </footer>
              </>
            )}
          </When>
        </div>
      </article>
    </li>
  );
}

function Reply({ run, history, latest }: { run: Run; history?: History; latest: boolean }) {
  if (run.planOnly && run.status === "succeeded")
    return (
      <>
        <p>{latest ? "This is the plan. Nothing is done until you run it." : "This was the plan."}</p>
        <RunPicture run={run} />
      </>
    );
  const note = !isAtWork(run) && noteOn(run);
  return (
    <>
      <PendingCards run={run} />
      {isAtWork(run) && history?.answer && <Markdown text={history.answer} />}
      {isAtWork(run) && <Progress run={run} history={history} />}
      {run.status === "succeeded" && <ResultView output={run.output} text={run.text} />}
      {run.error && (
        <Notice tone="error" title="This could not be done">
          {run.error.message}
        </Notice>
      )}
      {!isAtWork(run) &&
        run.results.map(({ step, ...result }) => (
          <Fold key={step} summary={`From ${step}`}>
            <div class="stack">
              <ResultView {...result} />
            </div>
          </Fold>
        ))}
      {run.files.length > 0 && <Files run={run} />}
      {run.decisions.length > 0 && (
        <Fold summary="What was asked and decided">
          <Decisions decisions={run.decisions} />
        </Fold>
      )}
      {note && <Notice tone="info">{note}</Notice>}
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {!isAtWork(run) && <p class="changed verbatim">{changesOf(withoutArguments(run))}</p>}
    </>
  );
}

/** Who is at work at this moment. */
function Progress({ run, history }: { run: Run; history?: History }) {
  const working = [...(history?.tree.nodes.values() ?? [])].findLast(({ status }) => status === "running");
  const doing = working?.kind === "tool call" ? `is using ${working.label}` : "is at work";
  return (
    <p class="status busy progress">
      <LoaderCircle />
      <span class="clip">
        {run.status === "queued" ? "Waiting for its turn" : `${working?.agent ?? run.agent} ${doing}`}…
      </span>
    </p>
  );
}

function Choices({ run, thread, latest }: { run: Run; thread: string; latest: boolean }) {
  const [mayStart, maySave] = [useRole("operator"), useRole("admin")];
  const follow = () => go(chatLink(thread));
  const offersPlan = latest && run.planOnly && run.status === "succeeded";
  const plan = useLoaded<Diagram>(offersPlan ? path`runs/${run.id}/diagram` : undefined).data;
  if (!mayStart) return null;
  if (!run.finishedAt)
    return (
      <ActionButton
        class="quiet"
        confirm="The work stops, and nothing more is started. What has been done already is not undone."
        act={() => send(path`runs/${run.id}/cancel`)}
      >
        <Square /> Stop
      </ActionButton>
    );
  if (run.error?.resumable || run.error?.code === "limit_exceeded")
    return (
      <a class="button" href={runLink(run.id)}>
        <Play /> Open the run to resume it
      </a>
    );
  if (run.status !== "succeeded")
    return latest ? (
      <ActionButton act={() => startRun(path`runs/${run.id}/rerun`).then(follow)}>
        <RotateCw /> Try again
      </ActionButton>
    ) : null;
  // The server gives a plan's run its id, so that it runs once whoever presses.
  if (run.planOnly)
    return plan && plan.next !== "decline" ? (
      <ActionButton class="primary" act={() => send("runs?watch=true", { plan: run.id }).then(follow)}>
        <Play /> Run this plan
      </ActionButton>
    ) : null;
  return maySave && !run.dryRun ? (
    <a class="button quiet" href={saveLink(run.id)}>
      <CalendarPlus /> Save as routine
    </a>
  ) : null;
}
