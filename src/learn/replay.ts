import { CadreError, errorFrom } from "../core/errors.js";
import { hashValue, type JsonObject, shorten } from "../core/json.js";
import type { Job } from "../core/run.js";
import type { Tools } from "../core/tool.js";
import type { Source } from "../org/load.js";
import { Company, type Setup } from "../runs/company.js";
import { createRun } from "../runs/create.js";
import { createEngine, rowOf } from "../runs/engine.js";
import { carryOn } from "../runs/follow.js";
import { openStore } from "../store/open.js";
import type { Replay } from "./skills.js";
import type { RecordedCall, Trace } from "./trace.js";

const LIMITS = { modelCalls: 30, duration: "10m" };

/** For some calls, the arguments that a model writes afresh, and that therefore may differ. */
export type Rewritten = ReadonlyMap<RecordedCall, readonly string[]>;

function fits(trace: Trace, call: RecordedCall, args: JsonObject, free: readonly string[] = []): boolean {
  const recorded = call.args;
  if (typeof recorded === "string") return JSON.stringify(args).startsWith(recorded);
  return Object.keys({ ...recorded, ...args }).every((name) => {
    const [was = null, is = null] = [recorded[name], args[name]];
    // The gate hands a table to a text argument as its text.
    return free.includes(name) || hashValue(was) === hashValue(is) || trace.textOf(was) === is;
  });
}

/** The real tools' names and schemas, with the recording in place of every call. */
function recording(real: Tools, trace: Trace, rewritten: Rewritten) {
  const heard = { answered: [] as RecordedCall[], unrecorded: undefined as string | undefined };
  const tools: Tools = {
    list: (patterns) => real.list(patterns),
    missing: (pattern) => real.missing(pattern),
    async call(tool, args) {
      const same = trace.calls.filter(
        (call) => call.tool === tool && fits(trace, call, args, rewritten.get(call)),
      );
      const fresh = same.filter((call) => !heard.answered.includes(call));
      const call = fresh.find(({ result }) => result) ?? fresh[0] ?? same.findLast(({ writes }) => !writes);
      if (call) heard.answered.push(call);
      if (call?.result) return { ...call.result, files: [] };
      if (call?.error) throw new CadreError("tool_failed", call.error.message);
      heard.unrecorded ??= `a call that the run never made: ${tool} ${shorten(JSON.stringify(args), 300)}`;
      // `denied` is final, so nothing is tried again.
      throw new CadreError("denied", "The replay has no result for this call.");
    },
    async close() {},
  };
  return { tools, heard };
}

/**
 * Runs a drafted skill on the real engine, in a store of its own. The model is the real one; no tool,
 * script or hosted graph runs. `fault` is why the skill failed, if it did.
 */
export async function replay(
  real: Setup,
  drafted: Source,
  trace: Trace,
  job: Pick<Job, "skill" | "request" | "inputs">,
  rewritten: Rewritten = new Map(),
): Promise<{ replay: Replay; fault?: string; loaded: Setup }> {
  const company = await Company.open({ source: drafted, models: {}, tools: [] });
  const loaded = company.setup;
  const organisation = structuredClone(loaded.organisation);
  for (const skill of Object.values(organisation.skills)) skill.entry = undefined;
  for (const agent of Object.values(organisation.agents))
    Object.assign(agent, { review: undefined, memory: undefined, graph: undefined });
  const { tools, heard } = recording(real.tools, trace, rewritten);
  company.setup = { ...loaded, organisation, tools, models: real.models, redact: real.redact };
  const store = await openStore({ dir: drafted.dir, database: ":memory:" });
  try {
    const engine = createEngine(company, store);
    const { id, createdAt, job: original } = trace.row;
    await createRun(engine, {
      ...job,
      id,
      agent: trace.agent,
      model: original.model,
      slot: original.slot ?? { at: new Date(createdAt).toISOString() },
      yes: true,
      limits: LIMITS,
    });
    await carryOn(engine, id, {});
    const { status, error, usage } = await rowOf(engine, id);
    if (error && ["no_model", "model_refused", "model_unavailable"].includes(error.code))
      throw errorFrom(error);
    const counts = { calls: heard.answered.length, modelCalls: usage.modelCalls };
    const stoppedAt = heard.unrecorded ?? (status === "waiting" ? "a step that waits" : undefined);
    if (stoppedAt) return { loaded, replay: { status: "partial", ...counts, stoppedAt } };
    return { loaded, replay: { status: "passed", ...counts }, fault: error?.message };
  } finally {
    await store.close();
  }
}
