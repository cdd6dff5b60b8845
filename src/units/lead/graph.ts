import { type BaseCheckpointSaver, END, START, StateGraph } from "@langchain/langgraph";
import { isObject, type Json } from "../../core/json.js";
import type { Brief, Desk, Ending } from "../brief.js";
import { type Assignment, end, type Move, node, type Progress, type UnitGraph, UnitState } from "../graph.js";
import { dispatch } from "../steps/dispatch.js";
import { fill } from "../steps/work.js";
import { plan } from "./plan.js";
import { remember } from "./remember.js";
import { review } from "./review.js";
import { finished, priorsFor, type Round, roundsBefore, viewsOf } from "./rounds.js";

/** Written steps are never replanned. They give their `output`, or else the last-written step's. */
async function runWritten(
  desk: Desk,
  { plan: written, frame }: NonNullable<Brief["written"]>,
): Promise<Ending> {
  const { results } = desk.run;
  const { views, outcomes, error } = await dispatch(desk, written.steps, frame);
  if (error) return { error };
  if (written.output === undefined) {
    return { result: outcomes.get(Object.keys(written.steps).at(-1) ?? "")?.result ?? results.keep(null).id };
  }
  const steps = { ...frame.steps, ...Object.fromEntries(views) };
  const text = gathered(written.output)?.map((id) => steps[id]?.text);
  return { result: results.keep(fill(desk, written.output, { ...frame, steps }), text?.join("\n\n")).id };
}

/** The ids in an output that only gives several steps' outputs by id. It reads as theirs do, one after the other. */
function gathered(output: Json): string[] | undefined {
  const entries = isObject(output) ? Object.entries(output) : [];
  const plain = entries.length > 1 && entries.every(([id, value]) => value === `\${{ steps.${id}.output }}`);
  return plain ? entries.map(([id]) => id) : undefined;
}

async function dispatchNode({ desk, brief }: Assignment, progress: Progress): Promise<Move> {
  const { run } = desk;
  const earlier = roundsBefore(desk, progress.turn + 1);
  const round = earlier.pop() as Round;
  if (run.job.planOnly)
    return end(progress, {
      result: run.results.keep((brief.written?.plan ?? round.plan) as unknown as Json).id,
    });
  if (brief.written) return end(progress, await runWritten(desk, brief.written));
  await remember(desk, round, earlier);
  if (round.next !== "decline") {
    const steps = await viewsOf(desk, finished(desk, earlier));
    const frame = {
      author: "model" as const,
      inputs: brief.inputs,
      given: brief.inputs,
      files: brief.files,
      steps,
    };
    const naming = { round: progress.turn, segments: round.segments };
    await dispatch({ ...desk, prior: priorsFor(desk, earlier, round) }, round.plan.steps, frame, naming);
  }
  return { to: "review", progress };
}

/** The graph of the director, of every manager, and of an employee that plans. Given steps enter at `dispatch`. */
export function leadGraph(checkpointer: BaseCheckpointSaver): UnitGraph {
  return new StateGraph(UnitState)
    .addNode("plan", node(plan), { ends: ["plan", "dispatch", END] })
    .addNode("dispatch", node(dispatchNode), { ends: ["review", END] })
    .addNode("review", node(review), { ends: ["plan", END] })
    .addEdge(START, "plan")
    .compile({ checkpointer, name: "lead" });
}
