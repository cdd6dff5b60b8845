import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT, FLOOR, PLANNED, RIVALS, WRITTEN } from "./contestants.js";
import { costOf, stabilityOf } from "./counts.js";
import { printTable, printTarget } from "./report.js";
import { type Contestant, onStage, type Stage } from "./stage.js";
import { MOST } from "./targets.js";

/** Long enough that calls which are made side by side overlap. */
const PAUSE_MS = 400;

async function measure(stage: Stage) {
  const first = await stage.record();
  const stored = stage.storedBytes();
  const second = await stage.record(() => sleep(PAUSE_MS));
  return { name: stage.contestant.name, stored, ...costOf(second), ...stabilityOf(first, second) };
}

/** Calls, tokens, stored bytes and stable beginnings. */
export async function cost(): Promise<void> {
  const measured = async (contestant: Contestant) =>
    onStage([contestant], ([stage]) => measure(stage as Stage));
  const planned = await measured(PLANNED);
  const written = await measured(WRITTEN);
  const rows = [planned, await measured(DEFAULT)];
  for (const rival of RIVALS) rows.push(await measured(rival));
  rows.push(written, await measured(FLOOR));

  printTable("Cost of a run", [
    ["", "Model calls", "In sequence", "Prompt tokens", "Completion tokens", "Stored kB"],
    ...rows.map((row) => [
      row.name,
      row.calls,
      row.depth,
      row.prompt,
      row.completion,
      row.stored && row.stored / 1000,
    ]),
  ]);
  const atMost = (what: string, value = Number.NaN, most: number) =>
    printTarget(`${what}, at most ${most.toLocaleString("en")}`, value, value <= most);
  atMost("Model calls", planned.calls, MOST.calls);
  atMost("Model calls in sequence", planned.depth, MOST.depth);
  atMost("Prompt tokens", planned.prompt, MOST.prompt);
  atMost("Completion tokens", planned.completion, MOST.completion);
  atMost("Stored bytes", planned.stored, MOST.storedBytes);
  atMost("Model calls as a written graph", written.calls, 2);

  printTable("Stable beginnings", [
    ["", "Calls with unchanged schemas and system prompt", "Tokens a cache could hold", "Share", "The rest"],
    ...rows.map(({ name, stable, calls, cached, prompt }) => [
      name,
      `${stable} of ${calls}`,
      cached,
      `${Math.round((100 * cached) / prompt)}%`,
      prompt - cached,
    ]),
  ]);
  const { stable, calls } = planned;
  printTarget("Every call begins as it did in the run before", `${stable} of ${calls}`, stable === calls);
}
