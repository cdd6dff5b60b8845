import { Cron, CronPattern } from "croner";
import { hashValue } from "../core/json.js";
import type { Organisation, Schedule } from "../core/organisation.js";
import type { Job } from "../core/run.js";

/**
 * A schedule for every hour keeps its interval when the clocks change. Any other names times on the wall, and each
 * of them comes once a day. Croner tells the two apart by whether the times are written with a `*`, so they are
 * written out again here.
 */
function cronFor(written: string, timezone: string): Cron {
  const { pattern, second, minute, hour } = new CronPattern(written);
  const listed = (field: number[]) => field.flatMap((on, value) => (on ? value : [])).join(",");
  const fields = pattern.trim().split(/\s+/);
  const times = [listed(second), listed(minute), hour.every(Boolean) ? "*" : listed(hour)];
  const days = fields.slice(fields.length === 5 ? 2 : 3);
  return new Cron([...times, ...days].join(" "), { timezone, fixedTimeRule: "no-wildcard" });
}

/** One schedule of one graph, and its slots. Times are milliseconds since 1970. */
export class Timetable {
  readonly graph: string;
  readonly schedule: Schedule;
  readonly timezone: string;
  /** The key of its stored state. Only an edit of the cron or the zone changes it. */
  readonly key: string;
  private readonly cron: Cron;

  /** `twins` counts the graph's earlier schedules with the same cron and zone. */
  constructor(graph: string, schedule: Schedule, twins: number) {
    this.graph = graph;
    this.schedule = schedule;
    this.timezone = schedule.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
    this.key = `${graph}/${hashValue([schedule.cron, schedule.timezone ?? null, twins], 12)}`;
    this.cron = cronFor(schedule.cron, this.timezone);
  }

  /** The first `count` slots after `from`, up to and including `to`. */
  first(count: number, from: number, to = Number.POSITIVE_INFINITY): number[] {
    const slots: number[] = [];
    while (slots.length < count) {
      const slot = this.cron.nextRun(new Date(slots.at(-1) ?? from))?.getTime();
      if (slot === undefined || slot > to) break;
      slots.push(slot);
    }
    return slots;
  }

  /** The last `count` of those slots. It searches by halving, since a long outage may have passed millions of them. */
  last(count: number, from: number, to: number): number[] {
    const slots = count > 0 ? this.first(count + 1, from, to) : [];
    if (slots.length <= count) return slots;
    const middle = Math.floor((from + to) / 2);
    const later = this.last(count, middle, to);
    return [...this.last(count - later.length, from, middle), ...later];
  }

  /** The job of the slot at this time. */
  jobAt(at: number): Job {
    const slot = { at: new Date(at).toISOString(), timezone: this.timezone };
    return { graph: this.graph, inputs: this.schedule.inputs, id: this.runId(at), slot };
  }

  /** The same in every process, and for two schedules that would do the same thing at the same time. */
  runId(at: number): string {
    const { inputs = {} } = this.schedule;
    const name = this.graph.replaceAll(" ", "-");
    const id = `${name}-${new Date(at).toISOString().replace(/[-:]|\.\d+/g, "")}`;
    const plain = name === this.graph && Object.keys(inputs).length === 0;
    return plain ? id : `${id}-${hashValue([this.graph, inputs], 8)}`;
  }
}

export function timetablesOf({ graphs }: Organisation): Timetable[] {
  return Object.values(graphs).flatMap(({ name, schedules }) =>
    schedules.map((schedule, index) => {
      const twins = schedules
        .slice(0, index)
        .filter(({ cron, timezone }) => cron === schedule.cron && timezone === schedule.timezone);
      return new Timetable(name, schedule, twins.length);
    }),
  );
}
