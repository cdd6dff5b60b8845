import type { ActiveRun } from "../journal/place.js";
import { type Outcome, ROOT_SCOPE } from "../journal/records.js";

const MOST_RESULTS = 30;
const MOST_WARNINGS = 100;

/** What `show` needs from a run's records, written each time that its driver lets go. */
export interface Summary {
  files: string[];
  warnings: string[];
  results: { step: string; result: string }[];
  /** The items that the run stopped at. Others that are undecided no longer matter. */
  awaited: string[];
}

export const SUMMARY = "!summary";

/** The path of the step that has this scope: its parts, without the attempts between them. */
export function pathOf(scope: string): string {
  const parts = scope.split("/").filter((part) => part !== "" && !/^\d+$/.test(part));
  return parts.join("/").replaceAll("/[", "[");
}

/** The results that the output leaves out, so that nothing is lost on the way up. Outer steps come first. */
async function resultsBeside(run: ActiveRun, output: string | undefined): Promise<Summary["results"]> {
  const candidates = [...run.records.entries()]
    .filter(([key]) => key !== ROOT_SCOPE && !/[![]/.test(key))
    .map(([key, outcome]) => ({ step: pathOf(key), ...(outcome as unknown as Outcome) }))
    .filter(({ status, result }) => status === "succeeded" && result !== output)
    .sort((a, b) => a.step.split("/").length - b.step.split("/").length);
  const shown = output === undefined ? [] : [(await run.results.get(output)).text];
  const results: Summary["results"] = [];
  for (const { step, result } of candidates.slice(0, 4 * MOST_RESULTS)) {
    if (
      result === undefined ||
      results.length === MOST_RESULTS ||
      results.some((listed) => listed.result === result)
    )
      continue;
    const { text } = await run.results.get(result);
    if (shown.some((earlier) => earlier.includes(text))) continue;
    shown.push(text);
    results.push({ step, result });
  }
  return results;
}

export async function summarise(run: ActiveRun, output: string | undefined): Promise<void> {
  const flags = [...run.records.entries()].filter(([key]) => key.startsWith("!flag:"));
  run.records.put<Summary>(SUMMARY, {
    files: run.records.filesUnder(ROOT_SCOPE),
    warnings: flags.slice(0, MOST_WARNINGS).map(([, flag]) => (flag as { message: string }).message),
    results: await resultsBeside(run, output),
    awaited: [...run.inbox.awaited],
  });
}
