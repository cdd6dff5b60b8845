import { useEffect, useRef } from "preact/hooks";
import type { Run } from "../../core/run.js";
import { runLink } from "../address.js";
import { cost, count, dateTime, duration, titleOf, tokens } from "../format.js";
import { Facts, Page, When } from "../parts/page.js";
import { Status } from "../parts/status.js";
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
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // On a narrow screen the panel is above the tree, and may be out of sight.
    if (chosen && (panel.current?.getBoundingClientRect().top ?? 0) < 0) panel.current?.scrollIntoView();
  }, [chosen]);
  const lead = (
    <>
      <span role="status" aria-label="Status of the run">
        <Status status={run.status} />
      </span>
      <span>{dateTime(run.createdAt)}</span>
      <code>{run.id}</code>
      {run.rerunOf && <a href={runLink(run.rerunOf)}>Rerun of an earlier run</a>}
    </>
  );
  return (
    <Page title={titleOf(run)} lead={lead} actions={<Actions run={run} />} wide>
      <div class="run">
        <div class="panel" ref={panel}>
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
