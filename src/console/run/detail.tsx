import { ArrowLeft } from "lucide-preact";
import type { Plan } from "../../core/plan.js";
import type { Run } from "../../core/run.js";
import type { TreeNode } from "../../core/tree.js";
import type { Result } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path } from "../api.js";
import { asText, cost, count, duration } from "../format.js";
import { useLoaded } from "../hooks.js";
import { Facts, Notice, Section, When } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { Arguments, ResultView } from "../parts/value.js";
import type { History } from "./history.js";
import { ModelCallView } from "./model-call.js";
import { Rerun } from "./rerun.js";
import { nameOf } from "./timeline.js";

interface DetailProps {
  run: Run;
  node: TreeNode;
  history: History;
  /** It stands in place of the run's outcome, not inside it. */
  closable?: boolean;
}

export function Detail({ run, node, history, closable }: DetailProps) {
  const { usage, error } = node;
  const isStep = !node.kind.endsWith(" call");
  const call = callOf(node);
  const asked = node.children.at(-1);
  const spent = usage.inputTokens + usage.outputTokens > 0;
  return (
    <article class="card" aria-label="Step">
      <header class="card-head">
        {closable && (
          <a class="button quiet" href={runLink(run.id)} aria-label="Back to the outcome">
            <ArrowLeft />
          </a>
        )}
        <div>
          <h2>{nameOf(node)}</h2>
          <p class="muted clip">{[node.kind, isStep && node.id].filter(Boolean).join(" · ")}</p>
        </div>
        <Status status={node.status} />
      </header>
      <Facts
        of={{
          Agent: node.kind === "agent" ? undefined : node.agent,
          Time: node.keptFrom ? undefined : duration(history.span(node).length),
          Tries: node.attempts > 1 ? node.attempts : undefined,
          "Tokens in / out": spent ? `${count(usage.inputTokens)} / ${count(usage.outputTokens)}` : undefined,
          Cost: usage.costUsd === null ? undefined : cost(usage.costUsd),
        }}
      />
      <div class="padded stack">
        {error && closable && <Notice tone="error">{error.message}</Notice>}
        {node.status === "running" && node.progress && <Notice tone="info">{node.progress}</Notice>}
        {node.keptFrom && (
          <Notice tone="info">
            This step was not done again.{" "}
            <a href={runLink(node.keptFrom, { step: node.id })}>See it in the earlier run.</a>
          </Notice>
        )}
        {node.kind === "model call" && <ModelCallView runId={run.id} call={node.id} status={node.status} />}
        {asked?.kind === "model call" && node.kind === "prompt" && (
          <ModelCallView runId={run.id} call={asked.id} status={asked.status} />
        )}
        {call?.brief ? (
          <Section title={call === node ? "Arguments" : `Arguments of ${call.label}`}>
            <CallArguments json={call.brief} />
          </Section>
        ) : (
          node.brief && (
            <Section title="Brief">
              <p class="verbatim">{node.brief}</p>
            </Section>
          )
        )}
        {node.plans.map((plan, index) => (
          <Section key={index} title={node.plans.length > 1 ? `Plan ${index + 1}` : "Plan"}>
            <PlanView plan={plan} />
          </Section>
        ))}
        {node.result && <StoredResult runId={run.id} id={node.result} />}
        {isStep && node.parent && run.finishedAt && <Rerun run={run} from={node.id} />}
      </div>
    </article>
  );
}

/** The one tool call that a row stands for: a step that names a tool is no more than that call. */
function callOf(node: TreeNode): TreeNode | undefined {
  if (node.kind === "tool call") return node;
  const last = node.children.at(-1);
  return last?.kind === "tool call" && (node.kind === "tool" || node.brief === last.label) ? last : undefined;
}

function CallArguments({ json }: { json: string }) {
  try {
    return <Arguments args={JSON.parse(json)} />;
  } catch {
    // An event holds only the start of long arguments.
    return <pre>{json}</pre>;
  }
}

function PlanView({ plan }: { plan: Plan }) {
  return (
    <>
      <ol class="plan">
        {Object.entries(plan.steps).map(([id, { agent, skill, tool, task, prompt, needs = [] }]) => (
          <li key={id}>
            <b>{[agent, skill, tool].filter(Boolean).join(" · ") || id}</b>
            <small>{` ${id}${needs.length > 0 ? `, after ${needs.join(", ")}` : ""}`}</small>
            <p>{task ?? prompt}</p>
          </li>
        ))}
      </ol>
      <details>
        <summary>As JSON</summary>
        <pre>{asText(plan)}</pre>
      </details>
    </>
  );
}

function StoredResult({ runId, id }: { runId: string; id: string }) {
  const loaded = useLoaded<Result>(path`runs/${runId}/results/${id}`);
  return (
    <Section title="Result">
      <When loaded={loaded}>{(result) => <ResultView {...result} />}</When>
    </Section>
  );
}
