// Writes a schedule into a graph's file.
import { parse as parsePath } from "node:path";
import { type Document, parseDocument, Scalar } from "yaml";
import { named, parsed, wrongCall } from "../core/calls.js";
import type { Schedule } from "../core/organisation.js";
import { type Timing, timingSchema } from "../core/routine.js";
import { listFolder } from "../org/folder.js";
import { cronFault, zoneFault } from "../org/graphs.js";
import { loadOrganisation } from "../org/load.js";
import { nameIn } from "../org/register.js";
import type { Engine } from "../runs/engine.js";
import { readText, withChanges, writeChanges } from "./files.js";

/** The zone is always written, so that the file means the same on another machine. */
export async function checkedSchedule(cron: string, timezone?: string): Promise<Schedule> {
  const schedule = {
    cron: cron.trim(),
    timezone: timezone?.trim() || Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const fault = (await cronFault(schedule.cron)) ?? zoneFault(schedule.timezone);
  if (fault) throw wrongCall(fault);
  return schedule;
}

/** Changes a graph's schedules in its file. The rest of the file stays, with its comments. */
async function rewrite(
  { company }: Engine,
  name: string,
  change: (document: Document, schedules: Schedule[]) => Promise<void> | void,
): Promise<void> {
  await company.reload();
  const { organisation, settings } = company.setup;
  const { schedules } = named("graph", name, organisation.graphs);
  const inCode = company.source.graphs?.some((graph) => graph.name === name);
  const file = (inCode ? [] : listFolder(settings.dir).graphs)
    .map((path) => ({ path, before: readText(settings.dir, path) ?? "" }))
    .find(({ path, before }) => nameIn(parseDocument(before).toJS(), parsePath(path).name) === name);
  if (!file) throw wrongCall(`The graph ${name} is given in code, so it has no file to write a schedule to.`);
  const document = parseDocument(file.before);
  await change(document, schedules);
  const changes = [{ ...file, after: document.toString({ lineWidth: 0 }) }];
  await withChanges(company, changes, loadOrganisation);
  writeChanges(settings.dir, changes);
  await company.reload();
}

/** Gives a graph a schedule, or changes the times of one that it has. */
export function setSchedule(engine: Engine, name: string, given: Timing): Promise<void> {
  const { cron, timezone, inputs, schedule: number } = parsed(timingSchema, given);
  return rewrite(engine, name, async (document, schedules) => {
    const at = (number ?? 1) - 1;
    if ((number === undefined && schedules.length > 1) || at > schedules.length)
      throw wrongCall(
        `The graph ${name} has ${schedules.length} schedules. Give the number of one to change, or ${schedules.length + 1} to add one.`,
      );
    const checked = await checkedSchedule(cron, timezone ?? schedules[at]?.timezone);
    const quoted = Object.assign(new Scalar(checked.cron), { type: Scalar.QUOTE_DOUBLE });
    const fields = { cron: quoted, timezone: checked.timezone, ...(inputs && { inputs }) };
    for (const [key, value] of Object.entries(fields)) document.setIn(["on", "schedule", at, key], value);
  });
}

export function removeSchedule(engine: Engine, name: string, number?: number): Promise<void> {
  return rewrite(engine, name, (document, schedules) => {
    const at = (number ?? 1) - 1;
    if (!schedules[at] || (number === undefined && schedules.length > 1))
      throw wrongCall(
        `The graph ${name} has ${schedules.length} schedules. Give the number of one to remove.`,
      );
    document.deleteIn(["on", "schedule", ...(schedules.length > 1 ? [at] : [])]);
    if (Object.keys(document.toJS().on).length === 0) document.delete("on");
  });
}
