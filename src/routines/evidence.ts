// What steps made from a run are judged against: what was asked, planned and known, and the calls that followed.
import { asText, type Json, stringsIn } from "../core/json.js";
import type { Organisation } from "../core/organisation.js";
import type { Step } from "../core/plan.js";
import { withoutReferences } from "../core/references.js";
import { keys } from "../journal/kinds.js";
import { isWithin, pathOf, ROOT_SCOPE } from "../journal/scope.js";
import { type Round, roundKey } from "../units/lead/rounds.js";
import type { Occasion } from "./dates.js";
import type { RecordedCall, Recording } from "./recording.js";
import { isLive, pathTo, runPaths, wordedFields } from "./steps.js";

/** A step that a person wrote or a model planned for the work. */
export interface Planned {
  /** Its path in the run, and that of the step whose plan it is a part of. */
  path: string;
  plan: string;
  step: Step;
  /** The calls that it led to. */
  calls: RecordedCall[];
}

export interface Evidence extends Occasion {
  /** The words that say what the steps are to do. */
  task: string;
  /** The agents' instructions, which hold in every run. */
  standing: string;
  /** The data that the work was handed before its first call. */
  given: Json[];
  calls: RecordedCall[];
  planned: Planned[];
}

/** A part of a run, or all of it. */
interface Work extends Pick<Evidence, "task" | "given"> {
  agent: string;
  /** The tasks that were written for it before any result could have shaped them. */
  tasks?: string;
  planned?: Planned[];
}

export const wordsOf = (step: Step): string =>
  [...stringsIn(wordedFields(step))].map(withoutReferences).join("\n");

export function evidenceOf(
  { row, clock, calls }: Pick<Recording, "row" | "clock" | "calls">,
  organisation: Organisation,
  { agent, task, tasks = "", given, planned = [] }: Work,
): Evidence {
  const request = [row.job.request ?? task, ...Object.values(row.job.inputs ?? {}).map(asText)].join("\n");
  const working = new Set([agent, ...calls.flatMap((call) => pathTo(organisation, call.agent).split("/"))]);
  const standing = [
    organisation.instructions,
    ...[...working].map((name) => organisation.agents[name]?.instructions),
  ];
  return {
    today: clock.date,
    request,
    words: [request, task, tasks].join("\n"),
    task,
    standing: standing.join("\n"),
    given,
    calls,
    planned,
  };
}

/** A step's path in the run, without the numbers of a loop's items and of later plans. */
export const writtenPathOf = (scope: string): string => pathOf(scope).replace(/\[\d+\]|@\d+/g, "");

/** The steps of the run's graph, if it had one, and of every plan at any depth. One that failed is left out. */
function plannedIn({ row, records, calls }: Recording, { graphs }: Organisation): Planned[] {
  const steps = new Map<string, Pick<Planned, "plan" | "step">>();
  for (const [path, step] of runPaths(graphs[row.job.graph ?? ""]?.steps ?? {}))
    steps.set(path, { plan: "", step });
  for (const { scope, value } of records.all(keys.plan)) {
    const { plan, segments } = value as Round;
    for (const [id, step] of Object.entries(plan.steps)) {
      const own = `${scope}/${segments[id] ?? id}`;
      const path = writtenPathOf(own);
      if (!["failed", "blocked"].includes(records.get(keys.outcome(own))?.status ?? ""))
        steps.set(path, { plan: writtenPathOf(scope), step });
    }
  }
  const made = calls.map((call) => ({ call, path: writtenPathOf(call.key.split("!")[0] ?? "") }));
  return [...steps].map(([path, planned]) => ({
    ...planned,
    path,
    calls: made.filter((each) => each.call.result && isWithin(each.path, path)).map(({ call }) => call),
  }));
}

/** The evidence for steps that are to stand for the whole of a run. */
export function evidenceOfRun(recording: Recording, organisation: Organisation): Evidence {
  const { row, records, answers } = recording;
  const graph = organisation.graphs[row.job.graph ?? ""];
  const first = graph ?? records.get(roundKey(`${ROOT_SCOPE}/1`, 1))?.plan;
  const steps = [...runPaths(first?.steps ?? {})].map(([, step]) => step);
  const inWords = steps.filter(isLive).map(wordsOf);
  return evidenceOf(recording, organisation, {
    agent: row.agent,
    task: row.job.request ?? [graph?.description, ...inWords].join("\n"),
    tasks: steps.map(wordsOf).join("\n"),
    given: answers,
    planned: plannedIn(recording, organisation),
  });
}
