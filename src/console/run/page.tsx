import { useEffect, useRef } from "preact/hooks";
import type { Run, RunSummary } from "../../core/run.js";
import { chatLink, routineLink, runLink } from "../address.js";
import { path } from "../api.js";
import { cost, count, dateTime, duration, titleOf, tokens } from "../format.js";
import { useLoaded } from "../hooks.js";
import { PendingCards } from "../inbox/cards.js";
import { Facts, Page, When } from "../parts/page.js";
import { Status, statusOfRun } from "../parts/status.js";
import { RunPlan } from "../plan/run-plan.js";
import { Actions } from "./actions.js";
import { Detail } from "./detail.js";
import type { History } from "./history.js";
import { useLiveRun } from "./live.js";
import { Outcome } from "./outcome.js";
import { Timeline } from "./timeline.js";

export function RunPage({ id, step }: { id: string; step?: string }) {
  const { loaded, history } = useLiveRun(id);
  return <When loaded={loaded}>{(run) => <RunView run={run} history={history} step={step} />}</When>;
}

function RunView({ run, history, step }: { run: Run; history: History; step?: string }) {
  const { nodes } = history.tree;
  const chosen = step === undefined ? undefined : nodes.get(step);
  const cause = run.error?.step === undefined ? undefined : nodes.get(run.error.step);
  const reruns =
    useLoaded<RunSummary[]>(run.finishedAt && path`runs?rerunOf=${run.id}`, { everyMs: 10_000 }).data ?? [];
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // On a narrow screen the panel is above the tree, and may be out of sight.
    if (chosen && (panel.current?.getBoundingClientRect().top ?? 0) < 0) panel.current?.scrollIntoView();
  }, [chosen]);
  const lead = (
    <>
      <span role="status" aria-label="Status of the run">
        <Status status={statusOfRun(run)} />
      </span>
      <span>{dateTime(run.createdAt)}</span>
      <code>{run.id}</code>
      {run.thread && <a href={chatLink(run.thread, run.id)}>Its conversation</a>}
      {run.graph && <a href={routineLink(run.graph)}>Its routine</a>}
      {run.rerunOf && <a href={runLink(run.rerunOf)}>Rerun of an earlier run</a>}
      {reruns.map(({ id, status, createdAt }) => (
        <a key={id} href={runLink(id)}>
          Rerun on {dateTime(createdAt)} ({status})
        </a>
      ))}
    </>
  );
  return (
    <Page
      title={titleOf(run)}
      lead={lead}
      actions={
        <>
          <RunPlan run={run} history={history} />
          <Actions run={run} rerun={reruns.length > 0} />
        </>
      }
      wide
    >
      <div class="run">
        <div class="panel" ref={panel}>
          <div class="stack" hidden={chosen !== undefined}>
            <PendingCards run={run} />
          </div>
          {chosen ? (
            <Detail key={chosen.id} run={run} node={chosen} history={history} closable />
          ) : (
            <Outcome run={run}>{cause && <Detail run={run} node={cause} history={history} />}</Outcome>
          )}
        </div>
        <section class="card work" aria-label="Steps">
          <Facts
            of={{
              "Working time": duration(history.worked()),
              "Model calls": count(run.usage.modelCalls),
              Tokens: tokens(run.usage),
              Cost: cost(run.usage.costUsd),
            }}
          />
          <Timeline runId={run.id} history={history} chosen={chosen ?? cause} />
        </section>
      </div>
    </Page>
  );
}
