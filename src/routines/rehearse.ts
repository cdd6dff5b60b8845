import type { Rehearsal } from "../core/routine.js";
import type { Job } from "../core/run.js";
import { createRun } from "../runs/create.js";
import { createEngine, type Engine } from "../runs/engine.js";
import { carryOn } from "../runs/follow.js";
import { show } from "../runs/view.js";
import { openStore } from "../store/open.js";
import { timetablesOf } from "../triggers/timetable.js";

/** Rehearses a graph as of its next slot, or else as of now. It runs in a store of its own, and so leaves no run behind. */
export async function rehearseNext({ company }: Engine, graph: string): Promise<Omit<Rehearsal, "first">> {
  const { organisation, settings } = company.setup;
  const timetable = timetablesOf(organisation).find((each) => each.graph === graph);
  const job: Job = timetable?.jobAt(timetable.first(1, Date.now())[0] ?? Date.now()) ?? { graph };
  const store = await openStore({ dir: settings.dir, database: ":memory:" });
  try {
    const engine = createEngine(company, store);
    const { id } = await createRun(engine, { ...job, id: undefined, dryRun: true });
    await carryOn(engine, id, {});
    const { status, text, error, wouldSend = [] } = await show(engine, id);
    const writes = wouldSend.map(({ tool, args }) => ({ tool, args }));
    return {
      at: job.slot?.at ?? new Date().toISOString(),
      status,
      next: { text: error?.message ?? text, writes },
    };
  } finally {
    await store.close();
  }
}
