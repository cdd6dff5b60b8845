import type { RunSummary } from "../../core/run.js";
import { runLink } from "../address.js";
import { cost, duration, titleOf, tokens } from "../format.js";
import { reworded } from "../wording.js";
import { Moment } from "./page.js";
import { Status, statusOfRun } from "./status.js";
import { gist } from "./value.js";

/** What tells a run from others of the same name. */
function aboutRun({
  graph,
  agent,
  inputs = {},
  attachments = [],
  rerunOf,
  dryRun,
  planOnly,
}: RunSummary): string {
  const given = Object.entries(inputs)
    .filter(([, value]) => value !== "")
    .map(([name, value]) => `${name}: ${gist({ value })}`);
  const kind = (dryRun && "Rehearsal") || (planOnly && "Plan only") || (rerunOf && "Rerun");
  return (
    [kind, !graph && `Request to ${agent}`, ...given, ...attachments].filter(Boolean).join(" · ") || "Routine"
  );
}

export function RunTable({ runs }: { runs: RunSummary[] }) {
  return (
    <div class="card">
      <table class="runs">
        <thead>
          <tr>
            <th>Run</th>
            <th>Status</th>
            <th class="extra">Started</th>
            <th class="extra figure">Took</th>
            <th class="extra figure">Tokens</th>
            <th class="extra figure">Cost</th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <tr key={run.id}>
              <td>
                <a href={runLink(run.id)} title={titleOf(run)}>
                  {titleOf(run)}
                </a>
                <small title={aboutRun(run)}>{aboutRun(run)}</small>
                {run.error && <small class="cause">{reworded(run.error.message)}</small>}
              </td>
              <td>
                <Status status={statusOfRun(run)} />
                <small class="when">
                  <Moment at={run.createdAt} />
                </small>
              </td>
              <td class="extra">
                <Moment at={run.createdAt} />
              </td>
              <td class="extra figure">
                {run.finishedAt ? duration(Date.parse(run.finishedAt) - Date.parse(run.createdAt)) : "–"}
              </td>
              <td class="extra figure">{tokens(run.usage)}</td>
              <td class="extra figure">{cost(run.usage.costUsd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
