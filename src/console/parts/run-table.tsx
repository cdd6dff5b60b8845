import type { RunSummary } from "../../core/run.js";
import { runLink } from "../address.js";
import { cost, duration, titleOf, tokens } from "../format.js";
import { Moment } from "./page.js";
import { Status } from "./status.js";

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
                <a href={runLink(run.id)}>{titleOf(run)}</a>
                <small>{run.error?.message ?? (run.graph ? "Graph" : `Request to ${run.agent}`)}</small>
              </td>
              <td>
                <Status status={run.status} />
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
