// Runs drafted steps on the real engine, in a store of its own, with a run's recording in place of every tool.
import { existsSync } from "node:fs";
import { CadreError, errorFrom } from "../core/errors.js";
import { asText, hashValue, type Json, type JsonObject, shorten } from "../core/json.js";
import type { Model, Models } from "../core/model.js";
import type { Graph, Organisation } from "../core/organisation.js";
import type { Step } from "../core/plan.js";
import type { Job } from "../core/run.js";
import type { Tools } from "../core/tool.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import type { Source } from "../org/load.js";
import { Company, type Setup } from "../runs/company.js";
import { createRun } from "../runs/create.js";
import { createEngine, type Engine, rowOf } from "../runs/engine.js";
import { carryOn } from "../runs/follow.js";
import { openStore } from "../store/open.js";
import type { UnitContext } from "../units/brief.js";
import { writtenPathOf } from "./evidence.js";
import type { Replay } from "./learn/skills.js";
import type { RecordedCall, Recording } from "./recording.js";
import { everyoneUnder, mapSteps } from "./steps.js";
import { escapedValue } from "./wording.js";

const MOST_MODEL_CALLS = 30;
/** Ends the text of every `prompt` step, so that an argument which a model wrote afresh can be told from the rest. */
const PROSE = "WrittenAfresh";

/** Markdown escapes and white space do not change what a reader gets. */
const asRead = (text: string) =>
  text
    .replace(/\\(?=[^\w\s])/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** The arguments in which a call differs from a recorded one. */
function differences({ results }: Recording, { args: recorded }: RecordedCall, args: JsonObject): string[] {
  if (typeof recorded === "string") return JSON.stringify(args).startsWith(recorded) ? [] : Object.keys(args);
  return Object.keys({ ...recorded, ...args }).filter((name) => {
    const [was = null, is = null] = [recorded[name], args[name]];
    if (hashValue(was) === hashValue(is)) return false;
    if (typeof is !== "string" || was === null) return true;
    // Only prose may differ. An address or an id that a model writes anew would be a guess.
    if (is.includes(PROSE)) return !/\s|\p{Script=Han}/u.test(asText(was));
    // The gate hands a table to a text argument as its text.
    return asRead(results.textOf(was)) !== asRead(is);
  });
}

/** The call, and where it parts from the recorded call that is most like it. */
function described(recording: Recording, tool: string, args: JsonObject, open: RecordedCall[]): string {
  const [nearest] = open
    .filter((call) => call.tool === tool && call.result && typeof call.args === "object")
    .map((call) => ({ was: call.args as JsonObject, names: differences(recording, call, args) }))
    .sort((a, b) => a.names.length - b.names.length);
  const [name] = nearest?.names ?? [];
  if (!nearest || name === undefined) return `${tool} ${shorten(JSON.stringify(args), 300)}`;
  const [is, was] = [args[name], nearest.was[name]].map((value) => asRead(asText(value))) as [string, string];
  const from = Math.max(0, is.split("").findIndex((unit, at) => unit !== was[at]) - 40);
  const part = (text: string) => JSON.stringify((from > 0 ? "…" : "") + shorten(text.slice(from), 300));
  return `${tool}, whose ${name} is ${part(is)} where the run had ${part(was)}`;
}

/** The real tools' names and schemas, with the recording in place of every call. */
function recordedTools(real: Tools, recording: Recording) {
  const heard = { answered: new Set<RecordedCall>(), calls: 0, unrecorded: undefined as string | undefined };
  const tools: Tools = {
    list: (patterns) => real.list(patterns),
    missing: (pattern) => real.missing(pattern),
    async call(tool, args) {
      const fits = (call: RecordedCall) =>
        call.tool === tool && differences(recording, call, args).length === 0;
      const open = recording.calls.filter((call) => !heard.answered.has(call));
      const call =
        open.find((each) => each.result && fits(each)) ??
        open.find(fits) ??
        recording.calls.findLast((each) => !each.writes && fits(each));
      if (call) {
        heard.answered.add(call);
        heard.calls++;
      }
      if (call?.result) return { ...call.result, files: call.files.filter((file) => existsSync(file)) };
      if (call?.error) throw new CadreError("tool_failed", call.error.message);
      heard.unrecorded ??= `a call that the run never made: ${described(recording, tool, args, open)}`;
      // `denied` is final, so nothing is tried again.
      throw new CadreError("denied", "The replay has no result for this call.");
    },
    async close() {},
  };
  return { tools, heard };
}

/** Marks the prose that models write. With `unasked`, the mark is all of it, and no model is called for it. */
function marking(real: Models, unasked: boolean): Models {
  const marked = (model: Model): Model => ({
    contextTokens: model.contextTokens,
    async call(request, signal) {
      if (request.purpose !== "prompt" || request.schema) return model.call(request, signal);
      const usage = { inputTokens: 0, outputTokens: 0, costUsd: null };
      const reply = unasked
        ? { text: "", toolCalls: [], model: "replay", usage }
        : await model.call(request, signal);
      return { ...reply, text: `${reply.text} ${PROSE}` };
    },
  });
  return { get: (name) => marked(real.get(name)), close: async () => {} };
}

/** A graph that waits for nobody, and demands no write of the tasks that the recording stands in for. */
function unattended(graph: Graph, answers: Json[]): Graph {
  const left = [...answers];
  const steps = mapSteps(graph.steps, ({ effects: _effects, rows: _rows, ...step }): Step => {
    if ((step.wait ?? step.ask) === undefined) return step;
    const value = escapedValue(step.ask === undefined ? "" : (left.shift() ?? null));
    return { needs: step.needs, if: step.if, with: { value }, template: "${{ inputs.value }}" };
  });
  return { ...graph, steps, permissions: undefined };
}

/** Has each task that stays in words end as the agent's own work did in the run. */
function recordedWork(
  engine: Engine,
  organisation: Organisation,
  recording: Recording,
  covered: Set<string>,
) {
  const reports = [...recording.reports];
  const real = engine.perform;
  engine.perform = async (): Promise<UnitContext["perform"]> => {
    const perform = await real();
    return async (ctx, brief) => {
      if (brief.written || organisation.skills[brief.skill ?? ""]?.plan) return perform(ctx, brief);
      for (const name of everyoneUnder(organisation, ctx.agent.name)) covered.add(name);
      const at = reports.findIndex(({ agent }) => agent === ctx.agent.name);
      const [report] = at < 0 ? [] : reports.splice(at, 1);
      const { output = null, text, cited } = report ? await recording.results.get(report.result) : {};
      return { result: ctx.run.results.keep(output, text, cited).id };
    };
  };
}

export interface Replayed {
  replay: Replay;
  /** Why the steps failed, if they did. */
  fault?: string;
  loaded: Setup;
  /** The recorded calls that neither a step nor a task in words made again. */
  omitted: RecordedCall[];
  /** The paths of the steps that called a tool. */
  calling: string[];
}

/**
 * No tool, script or hosted graph runs. A skill's instructions and prompts are tried on the real model. A graph is
 * proven without one: its prose is left unwritten, and the recording stands in for its tasks.
 */
export async function replay(
  real: Setup,
  drafted: Source,
  recording: Recording,
  job: Pick<Job, "graph" | "agent" | "skill" | "request" | "inputs">,
): Promise<Replayed> {
  const company = await Company.open({ source: drafted, models: {}, tools: [] });
  const loaded = company.setup;
  const organisation = structuredClone(loaded.organisation);
  const graph = job.graph === undefined ? undefined : organisation.graphs[job.graph];
  if (graph) organisation.graphs[graph.name] = unattended(graph, recording.answers);
  for (const skill of Object.values(organisation.skills)) skill.entry = undefined;
  for (const agent of Object.values(organisation.agents))
    Object.assign(
      agent,
      { review: undefined, memory: undefined, graph: undefined },
      graph && { effects: undefined },
    );
  const { tools, heard } = recordedTools(real.tools, recording);
  const settings = { ...loaded.settings, permissions: { deny: loaded.settings.permissions.deny } };
  const models = marking(real.models, graph !== undefined);
  company.setup = { ...loaded, organisation, settings, tools, models, redact: real.redact };
  const store = await openStore({ dir: drafted.dir, database: ":memory:" });
  try {
    const engine = createEngine(company, store);
    const covered = new Set<string>();
    if (graph) recordedWork(engine, organisation, recording, covered);
    const { row, opening, results } = recording;
    // The replay begins as the run did: on the same day, and after the same earlier success.
    const previous = opening.previous && (await results.get(opening.previous.result));
    const seed = {
      records: [[keys.opening(), { ...opening, history: [] }]] as [string, Json][],
      results: previous ? [[previous.id, JSON.stringify(previous)] as [string, string]] : [],
    };
    const limits = { duration: "10m", ...(!graph && { modelCalls: MOST_MODEL_CALLS }) };
    const { id } = await createRun(
      engine,
      { ...job, id: row.id, model: row.job.model, yes: true, limits },
      { rerun: { of: `${row.id}-recorded`, seed } },
    );
    await carryOn(engine, id, {});
    const { status, error, usage } = await rowOf(engine, id);
    if (error && ["no_model", "model_refused", "model_unavailable"].includes(error.code))
      throw errorFrom(error);
    const counts = { calls: heard.calls, modelCalls: usage.modelCalls };
    const stoppedAt = heard.unrecorded ?? (status === "waiting" ? "a step that waits" : undefined);
    return {
      loaded,
      replay: stoppedAt ? { status: "partial", ...counts, stoppedAt } : { status: "passed", ...counts },
      fault: stoppedAt || !error ? undefined : `${error.step ? `${error.step}: ` : ""}${error.message}`,
      omitted: recording.calls.filter(
        (call) => call.result && !heard.answered.has(call) && !covered.has(call.agent),
      ),
      calling: (await readRecords(store, id)).all(keys.call).map(({ scope }) => writtenPathOf(scope)),
    };
  } finally {
    await store.close();
  }
}
