import { stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { Command, type Interrupt } from "@langchain/langgraph";
import { parseExact } from "../core/digits.js";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { misfit } from "../core/schema-check.js";
import { passHalts } from "../journal/halt.js";
import { keys, type Stop } from "../journal/kinds.js";
import { askPerson } from "../journal/wait.js";
import type { Brief, StepResult, UnitContext } from "./brief.js";
import { briefText, history } from "./prompts.js";
import { lending, ScopedSaver, threadOf } from "./saver.js";

/** A user's own compiled LangGraph graph. */
export interface HostedGraph {
  invoke(input: unknown, config?: unknown): Promise<unknown>;
}

/** The imported files. An import also reloads all that the file imports, so it is repeated only after an edit. */
const modules = new Map<string, { editedAt: number; exports: Promise<Record<string, unknown>> }>();

async function importFile(file: string): Promise<Record<string, unknown>> {
  const [{ tsImport }, { mtimeMs }] = await Promise.all([import("tsx/esm/api"), stat(file)]);
  const known = modules.get(file);
  if (known?.editedAt === mtimeMs) return known.exports;
  const exports = tsImport(pathToFileURL(file).href, import.meta.url);
  modules.set(file, { editedAt: mtimeMs, exports });
  exports.catch(() => modules.delete(file));
  return exports;
}

async function load(location: string): Promise<HostedGraph> {
  if (location === "code")
    throw new CadreError("invalid_files", "This agent's graph was given in code, and this process lacks it.");
  const split = location.lastIndexOf(":");
  const [file, name] = [location.slice(0, split), location.slice(split + 1)];
  const exports = await importFile(file).catch((cause) => {
    throw new CadreError("invalid_files", `${file} cannot be loaded: ${messageOf(cause)}`, { cause });
  });
  // Outside a package of `"type": "module"` the file is CommonJS, whose exports arrive as the default.
  const found = [exports[name], isObject(exports.default) ? exports.default[name] : undefined];
  const graph = (found as Partial<HostedGraph>[]).find((value) => typeof value?.invoke === "function");
  if (graph) return graph as HostedGraph;
  throw new CadreError(
    "invalid_files",
    `${location} is not a compiled graph. Export what compile() returns.`,
  );
}

const asJson = (value: unknown): Json => JSON.parse(JSON.stringify(value ?? null));

function stopAt({ id = "", value, response_schema }: Interrupt): Stop {
  const { question, choices, ...rest } = isObject(value) ? value : ({} as JsonObject);
  const stop = { name: id, interrupt: id, schema: response_schema as JsonObject | undefined };
  if (typeof question !== "string")
    return { ...stop, question: asText(value), plain: typeof value === "string" };
  const details = Object.keys(rest).length > 0 ? `\n${asText(rest)}` : "";
  const listed = Array.isArray(choices) ? choices.map(asText) : undefined;
  return { ...stop, question: question + details, choices: listed, plain: true };
}

/** People answer in text, which is read as JSON where the graph wants more than words. */
function typed({ plain, schema }: Stop, answer: Json): Json {
  if (typeof answer !== "string" || (schema ? !misfit(schema, answer) : plain)) return answer;
  try {
    return parseExact(answer);
  } catch {
    return answer;
  }
}

/** Halts until a person has given an answer that fits. */
async function answerTo(ctx: UnitContext, stop: Stop): Promise<Json> {
  const { name, choices, schema } = stop;
  for (let question = stop.question, round = 1; ; round++) {
    const reply = await askPerson(ctx, `${name}:${round}`, { question, choices, schema });
    if (!("answer" in reply))
      throw new CadreError("rejected", "refusal" in reply ? reply.refusal : "Nobody answered.");
    if (stop.interrupt === undefined && reply.answer !== "yes")
      throw new CadreError("rejected", `The graph of ${ctx.agent.name} was stopped at a breakpoint.`);
    const answer = typed(stop, reply.answer);
    const fault = schema && misfit(schema, answer);
    if (!fault) return answer;
    question = `${stop.question}\nThe last answer did not fit. ${fault}`;
  }
}

/** The input that takes a graph past its stops, once all of them are answered. */
async function resumption(ctx: UnitContext, stops: Stop[]): Promise<Command | null> {
  const settled = await Promise.allSettled(stops.map((stop) => answerTo(ctx, stop)));
  const thrown = settled.flatMap((answer) => (answer.status === "rejected" ? [answer.reason] : []));
  if (thrown.length > 0) throw thrown.find(isCadreError) ?? thrown[0];
  const answers = settled.flatMap((answer, index) => {
    const id = stops[index]?.interrupt;
    return id !== undefined && answer.status === "fulfilled" ? [[id, answer.value]] : [];
  });
  return answers.length > 0 ? new Command({ resume: Object.fromEntries(answers) }) : null;
}

function inputFor(ctx: UnitContext, brief: Brief): object {
  const unlimited = Number.POSITIVE_INFINITY;
  const messages = [
    ...history(ctx, unlimited).map(({ role, text }) => ({ role, content: text })),
    { role: "user", content: briefText(ctx, brief, unlimited) },
  ];
  const inputs = structuredClone(brief.inputs);
  return { messages, task: brief.task, request: ctx.run.job.request ?? "", inputs };
}

function outputOf(state: unknown): Json {
  if (!isObject(state)) return asJson(state);
  const last = Array.isArray(state.messages) ? state.messages.at(-1) : undefined;
  const said = isObject(last) ? (last.text ?? last.content) : undefined;
  return asJson(state.output ?? state.structuredResponse ?? said ?? state);
}

/**
 * Has a user's graph do an agent's work, with its checkpoints in the run's store. Its interrupts become
 * questions for a person. Its `output`, or else its last message, is the result.
 */
export async function runHosted(
  ctx: UnitContext,
  brief: Brief,
  given: HostedGraph | undefined,
): Promise<StepResult> {
  const { run, agent, signal, scope } = ctx;
  const graph = given ?? (await load(agent.graph ?? ""));
  const saver = new ScopedSaver(await run.store.checkpointer());
  const configurable = { thread_id: threadOf(run.id, scope) };
  const latest = async () => (await saver.getTuple({ configurable }))?.checkpoint.id;
  const invoke = (input: unknown) =>
    graph.invoke(input, {
      ...run.trace.config(ctx, brief.task),
      runName: agent.name,
      context: run.context,
      signal,
      durability: "sync",
      configurable: lending(saver, ctx),
    });
  // The stops are recorded, so that the node which asked does not run again until there is an answer.
  const key = keys.stops(scope);
  let stops = run.records.get(key)?.stops ?? [];
  for (;;) {
    const input =
      stops.length === 0 && !(await latest()) ? inputFor(ctx, brief) : await resumption(ctx, stops);
    // They are cleared first, since an answer that was sent again after a crash could reach the next question.
    run.records.put(key, { stops: [] });
    await run.writer.flush();
    const state = await invoke(input).catch((cause) => {
      passHalts(cause, signal);
      throw new CadreError("script_failed", `The graph of ${agent.name} failed: ${messageOf(cause)}`, {
        cause,
      });
    });
    const interrupts = (state as { __interrupt__?: Interrupt[] } | null)?.__interrupt__;
    if (!interrupts) return { result: run.results.keep(run.redact(outputOf(state))).id };
    const question = `The graph of ${agent.name} has stopped at a breakpoint. Should it go on?`;
    const breakpoint = { name: (await latest()) ?? "", question, choices: ["yes", "no"], plain: true };
    stops = run.redact(interrupts.length > 0 ? interrupts.map(stopAt) : [breakpoint]);
    run.records.put(key, { stops });
  }
}
