import { CadreError } from "../../core/errors.js";
import { resolveInputs } from "../../core/inputs.js";
import type { JsonObject } from "../../core/json.js";
import type { Graph } from "../../core/organisation.js";
import type { Step } from "../../core/plan.js";
import { holdsHandle } from "../../effects/gate.js";
import { keys } from "../../journal/kinds.js";
import type { Bindings, StepResult, UnitContext } from "../brief.js";
import { fill } from "./work.js";

/** What `previous` reads inside a called graph, which is not what its caller reads. */
async function previousOf({ run, scope }: UnitContext, graph: string): Promise<JsonObject> {
  const key = keys.called(scope);
  const { previous } =
    run.records.get(key) ?? run.records.put(key, { previous: await run.previousOf(graph) });
  const output = previous ? (await run.results.get(previous.result)).output : null;
  return { output, startedAt: previous?.startedAt ?? null };
}

/** Runs a saved graph as a part of this run. It sees its own inputs, and none of its caller's steps. */
export async function callGraph(ctx: UnitContext, step: Step, outside: Bindings): Promise<StepResult> {
  const { run, called = [] } = ctx;
  const {
    name,
    steps,
    output,
    inputs: declared,
    with: constants = {},
  } = run.organisation.graphs[step.graph ?? ""] as Graph;
  // The files are checked for such rings, but a model's plan can close one.
  if (name === run.job.graph || called.some(({ graph }) => graph === name))
    throw new CadreError(
      "invalid_plan",
      `This is already a part of the graph ${name}, which cannot run itself.`,
    );
  const passed = fill(ctx, step.with ?? {}, outside) as JsonObject;
  const resolved = resolveInputs(`The graph ${name}`, declared, passed);
  const planned = outside.author === "model";
  const inside = {
    ...ctx,
    called: [...called, { graph: name, byModel: planned || called.some(({ byModel }) => byModel) }],
    givenHandle: ctx.givenHandle || (planned && holdsHandle(step.with ?? {})),
  };
  const more = { previous: await previousOf(ctx, name) };
  const outer: Bindings = { author: "person", inputs: resolved, given: {}, files: [], steps: {}, more };
  const inputs = { ...resolved, ...(fill(ctx, constants, outer) as JsonObject) };
  const bindings = { ...outer, inputs, given: inputs };
  const written = { plan: { steps, output }, bindings };
  return ctx.perform(inside, { task: "", inputs, files: [], waivable: false, written });
}
