import type { Backfill, ScheduleStatus, SlotChoice, Timing } from "../core/routine.js";
import type { Job, Run } from "../core/run.js";
import type { Engine } from "../runs/engine.js";

/** Looks after the graphs that run on a schedule. Where a method changes them, it gives that graph's schedules. */
export interface Routines {
  /** Writes a schedule into the graph's file, or changes the times of one that is there. */
  schedule(graph: string, timing: Timing): Promise<ScheduleStatus[]>;
  /** Takes a schedule out of the graph's file. `schedule` counts from 1, and is needed if it has several. */
  unschedule(graph: string, choice?: Pick<Timing, "schedule">): Promise<ScheduleStatus[]>;
  /** Starts no slot of the graph until `resume`, or until a day or a time. A run under way goes on. */
  pause(graph: string, options?: { until?: string }): Promise<ScheduleStatus[]>;
  /** Slots that passed during the pause are not made up. `backfill` does that. */
  resume(graph: string): Promise<ScheduleStatus[]>;
  /** The job that runs the graph now with a schedule's inputs and zone. With `dryRun`, it rehearses the next slot. */
  job(graph: string, choice?: SlotChoice): Promise<Job>;
  /** The jobs of the slots that fell in a range of days, oldest first. */
  slots(graph: string, range: Backfill): Promise<Job[]>;
  /** The run of the slot whose job has this id, or the rerun that has taken its place. */
  latestTry(id: string): Promise<Pick<Run, "id" | "status"> | undefined>;
  /**
   * Runs those slots in order, and gives the runs. It passes over a slot that has succeeded or was cancelled, and stops
   * at one that fails or waits. `run` carries each job out, by default as `cadre.run` does.
   */
  backfill(graph: string, range: Backfill, run?: (job: Job) => Promise<Run>): Promise<Run[]>;
}

export function openRoutines(open: () => Promise<Engine>, runJob: (job: Job) => Promise<Run>): Routines {
  const controls = () => import("../triggers/controls.js");
  async function after(graph: string, change: (engine: Engine) => Promise<void>): Promise<ScheduleStatus[]> {
    const engine = await open();
    await change(engine);
    const all = await (await import("../triggers/status.js")).scheduleStatuses(engine.company.setup, open);
    return all.filter((status) => status.graph === graph);
  }
  const routines: Routines = {
    schedule: (graph, timing) =>
      after(graph, async (engine) => (await import("./schedule.js")).setSchedule(engine, graph, timing)),
    unschedule: (graph, { schedule } = {}) =>
      after(graph, async (engine) => (await import("./schedule.js")).removeSchedule(engine, graph, schedule)),
    pause: (graph, options = {}) =>
      after(graph, async (engine) => (await controls()).pause(engine, graph, options)),
    resume: (graph) => after(graph, async (engine) => (await controls()).resume(engine, graph)),
    job: async (graph, choice = {}) => (await controls()).jobNow(await open(), graph, choice),
    slots: async (graph, range) => (await controls()).jobsBetween(await open(), graph, range),
    async latestTry(slotId) {
      const row = await (await controls()).latestTry((await open()).store, slotId);
      return row && { id: row.id, status: row.status };
    },
    backfill: async (graph, range, run = runJob) =>
      (await controls()).inTurn(await open(), await routines.slots(graph, range), run),
  };
  return routines;
}
