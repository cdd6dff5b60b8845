import { changesOf, withoutArguments } from "../../core/changes.js";
import { asText } from "../../core/json.js";
import type { Run, RunSummary } from "../../core/run.js";
import type { RunTree } from "../../core/tree.js";
import type { Cli } from "../action.js";
import { toJson } from "../output.js";
import { table } from "./columns.js";
import { cause, filesOf, headline, nextStep, warningsOf } from "./ending.js";
import { pendingView } from "./pending.js";
import { wouldSendOf } from "./rehearsal.js";
import { treeLines } from "./tree.js";
import { oneLine, paragraphs, section, time } from "./words.js";

const MOST_ROWS = 50;

export function runList(runs: RunSummary[], width: number): string {
  const rows = runs.map(({ id, status, createdAt, graph, request, agent, dryRun }) => [
    id,
    dryRun ? `${status} (rehearsal)` : status,
    time(createdAt),
    graph === undefined ? oneLine(request ?? agent, 100) : `graph ${graph}`,
  ]);
  return table([["RUN", "STATUS", "STARTED", "WHAT"], ...rows], width).join("\n");
}

function listing(heading: string, rows: string[][], width: number): string {
  const more = rows.length > MOST_ROWS ? [`… and ${rows.length - MOST_ROWS} more, which --json lists.`] : [];
  return section(heading, [...table(rows.slice(0, MOST_ROWS), width - 2), ...more]);
}

function facts(run: Run): string[] {
  const inputs = Object.entries(run.inputs).map(([name, value]) => `${name}=${asText(value)}`);
  const known = {
    Request: run.request,
    Graph: run.graph,
    Inputs: inputs.join(", "),
    Thread: run.thread,
    "Rerun of": run.rerunOf,
    Started: time(run.createdAt),
  };
  return table(Object.entries(known).flatMap(([name, fact]) => (fact ? [[name, oneLine(fact, 1000)]] : [])));
}

/** All that is known of a run. What calls for action comes last, where a terminal leaves it in sight. */
export function runDetails(cli: Cli, run: Run, { root }: RunTree, width: number): string {
  const effects = run.effects.map(({ status, tool, step, args }) => [
    status,
    tool,
    step,
    oneLine(toJson(args)),
  ]);
  const decisions = run.decisions.map(({ action, by, claimed, at, step }) => [
    action,
    oneLine(by) + (claimed ? " (claimed)" : ""),
    time(at),
    step,
  ]);
  const notices = (run.notices ?? []).map(({ status, channel, to, occasion, error }) => [
    status,
    to ? `${channel} to ${to}` : channel,
    occasion,
    oneLine(error ?? ""),
  ]);
  return paragraphs(
    [headline(run), ...facts(run)].join("\n"),
    root && treeLines(root, { width }).join("\n"),
    listing(
      "Other results",
      run.results.map(({ step, text }) => [step, oneLine(text)]),
      width,
    ),
    section("Output", run.text ? [run.text.trimEnd()] : []),
    changesOf(withoutArguments(run)),
    wouldSendOf(run),
    filesOf(run),
    listing("Effects", effects, width),
    listing("Decisions", decisions, width),
    listing("Notices", notices, width),
    warningsOf(run),
    cause(run),
    pendingView(cli, run.pending, width),
    nextStep(cli, run),
  );
}
