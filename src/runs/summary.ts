import { isObject } from "../core/json.js";
import type { Parked } from "../core/outages.js";
import type { ActiveRun } from "../journal/context.js";
import { keys, type Summary } from "../journal/kinds.js";
import { MOST_SHOWN } from "../journal/results.js";
import { pathOf, ROOT_SCOPE } from "../journal/scope.js";

type Run = Pick<ActiveRun, "records" | "results" | "inbox">;

const MOST_RESULTS = 30;
const MOST_WARNINGS = 100;

/** The results of steps whose text is not in the run's output, so that none is lost. Outer steps come first. */
async function resultsBeside(run: Run, output: string | undefined): Promise<Summary["results"]> {
  const candidates = run.records
    .all(keys.outcome)
    .filter(({ scope }) => scope !== ROOT_SCOPE && !scope.includes("["))
    .map(({ scope, value }) => ({ step: pathOf(scope), ...value }))
    .filter(({ status, result }) => status === "succeeded" && result !== output)
    .sort((a, b) => a.step.split("/").length - b.step.split("/").length);
  const shown = output === undefined ? [] : [(await run.results.peek(output)).text];
  const results: Summary["results"] = [];
  let room = MOST_SHOWN;
  for (const { step, result } of candidates.slice(0, 4 * MOST_RESULTS)) {
    if (
      result === undefined ||
      results.length === MOST_RESULTS ||
      results.some((listed) => listed.result === result)
    )
      continue;
    const { output: value, text, size } = await run.results.peek(result);
    // `show` gives all of them at once.
    if (size > room) continue;
    // A verdict is a finding and a yes or no, and the answer has quoted the finding.
    const words = isObject(value) && typeof value.finding === "string" ? value.finding : text;
    if (shown.some((earlier) => earlier.includes(words))) continue;
    room -= size;
    shown.push(text);
    results.push({ step, result });
  }
  return results;
}

export async function summarise(run: Run, output: string | undefined, parked: Parked[] = []): Promise<void> {
  const warnings = run.records.all(keys.warning).map(({ value }) => value.message);
  const unlisted = warnings.splice(MOST_WARNINGS).length;
  if (unlisted > 0) warnings.push(`There are ${unlisted} more warnings, in the run's events.`);
  run.records.put(keys.summary(), {
    files: run.records.filesUnder(ROOT_SCOPE),
    warnings,
    results: await resultsBeside(run, output),
    notNeeded: run.records.get(keys.outcome(ROOT_SCOPE))?.notNeeded,
    unrecorded: run.records.all(keys.stops).length > 0 || undefined,
    awaited: [...run.inbox.awaited],
    parked: parked.length > 0 ? parked : undefined,
  });
}
