import { pathToFileURL } from "node:url";
import { CadreError } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import type { Brief, Desk, Ending } from "./brief.js";
import { detached } from "./graph.js";
import { briefText } from "./prompts.js";

/** A user's own compiled LangGraph graph. */
export interface HostedGraph {
  invoke(input: unknown, config?: unknown): Promise<unknown>;
}

async function load(location: string): Promise<HostedGraph> {
  const split = location.lastIndexOf(":");
  const { tsImport } = await import("tsx/esm/api");
  const graph = (await tsImport(pathToFileURL(location.slice(0, split)).href, import.meta.url))[
    location.slice(split + 1)
  ];
  if (typeof graph?.invoke === "function") return graph;
  throw new CadreError("invalid_files", `${location} is not a compiled graph.`);
}

/** Has a user's graph do an agent's work. Its `output`, or else its last message, is the result. */
export async function runHosted(desk: Desk, brief: Brief, given: HostedGraph | undefined): Promise<Ending> {
  const { run, agent, signal } = desk;
  const graph = given ?? (await load(agent.graph ?? ""));
  const messages = [{ role: "user", content: briefText(desk, brief, Number.POSITIVE_INFINITY) }];
  const input = { messages, task: brief.task, request: run.job.request ?? "", inputs: brief.inputs };
  const config = { signal, configurable: { thread_id: run.id + desk.scope } };
  const state = (await detached(() => graph.invoke(input, config))) as {
    output?: Json;
    messages?: { text: string }[];
  };
  const output = isObject(state) ? (state.output ?? state.messages?.at(-1)?.text ?? state) : state;
  return { result: run.results.keep(run.redact(JSON.parse(JSON.stringify(output ?? null)))).id };
}
