import type { StructuredToolInterface } from "@langchain/core/tools";
import { z } from "zod";
import { untilAborted } from "../core/abort.js";
import { bigIntAsJson } from "../core/digits.js";
import { CadreError, messageOf } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import type { ToolContext, ToolResult } from "../core/tool.js";
import { faultOf, thrownFault } from "./doubt.js";
import { hintsOf } from "./mcp/hints.js";
import {
  type Call,
  type Hints,
  MAX_RESULT_BYTES,
  type Offered,
  TOO_LARGE,
  timedOut,
  unusable,
} from "./source.js";

/** A plain function as a tool. What `run` returns, as JSON, is its output. */
export interface FunctionTool<Args = Record<string, unknown>> extends Hints {
  name: string;
  description: string;
  /** A zod object or a JSON Schema. */
  input?: z.ZodType<Args> | JsonObject;
  run(args: Args, context: ToolContext): unknown;
}

export type GivenTool = FunctionTool | StructuredToolInterface;

/** The given tools by name. A tool is described when it is first wanted, since that may load LangChain. */
export function offerFunctions(tools: GivenTool[]): Map<string, () => Promise<Offered>> {
  const offers = new Map<string, () => Promise<Offered>>();
  for (const tool of tools) {
    if (!tool?.name || !("invoke" in tool || typeof tool.run === "function")) {
      throw new CadreError("invalid_call", "A tool is a LangChain tool, or has a name and a run function.");
    }
    // LangChain and MCP use these names for `input`. Ignoring one would leave the arguments unchecked.
    const misnamed = ["schema", "inputSchema", "parameters"].find((key) => key in tool);
    if (misnamed && !("invoke" in tool))
      throw new CadreError("invalid_call", `The tool "${tool.name}" has \`${misnamed}\`. Name it \`input\`.`);
    if (offers.has(tool.name)) {
      throw new CadreError("invalid_call", `Two tools are named "${tool.name}". Rename one.`);
    }
    let offered: Promise<Offered> | undefined;
    offers.set(tool.name, () => {
      offered ??= describe(tool).catch((cause) => {
        const message = `The input schema of the tool "${tool.name}" cannot be used: ${messageOf(cause)}`;
        throw new CadreError("invalid_call", message, { cause });
      });
      return offered;
    });
  }
  return offers;
}

const isZod = (input: FunctionTool["input"]): input is z.ZodType<Record<string, unknown>> =>
  typeof input?.safeParseAsync === "function";

async function describe(given: GivenTool): Promise<Offered> {
  const tool = "invoke" in given ? await fromLangChain(given) : given;
  const { name, description, input = { type: "object", properties: {} } } = tool;
  const schema = isZod(input) ? z.toJSONSchema(input, { io: "input", unrepresentable: "any" }) : input;
  const { $schema: _dialect, ...inputSchema } = schema as JsonObject;
  return { name, description, inputSchema, hints: tool, call: (args, call) => run(tool, args, call) };
}

async function fromLangChain(tool: StructuredToolInterface): Promise<FunctionTool> {
  const [{ toJsonSchema }, { ToolMessage }, { ToolInputParsingException }] = await Promise.all([
    import("@langchain/core/utils/json_schema"),
    import("@langchain/core/messages"),
    import("@langchain/core/tools"),
  ]);
  const metadata = "metadata" in tool && isObject(tool.metadata) ? tool.metadata : {};
  return {
    name: tool.name,
    description: tool.description,
    input: toJsonSchema(tool.schema) as JsonObject,
    ...hintsOf(metadata.annotations),
    async run(args, { signal, effectKey, context }) {
      const config = { signal, context, configurable: { effectKey } };
      const reply = await tool.invoke(args, config).catch((error) => {
        // LangChain checks the arguments before it calls the tool's function.
        throw error instanceof ToolInputParsingException
          ? faultOf(tool.name, error.message, true, error)
          : error;
      });
      if (!ToolMessage.isInstance(reply)) return reply;
      // An error that is returned is judged by its words, as one that is thrown is.
      if (reply.status === "error") throw new Error(reply.text);
      return reply.text;
    },
  };
}

async function run(tool: FunctionTool, args: JsonObject, call: Call): Promise<ToolResult> {
  // The function gets a copy: the caller's arguments are what was approved and recorded.
  const copy = structuredClone(args);
  const parsed = isZod(tool.input) ? await tool.input.safeParseAsync(copy) : { data: copy, error: undefined };
  if (parsed.error) {
    throw new CadreError("invalid_arguments", `${tool.name}: ${z.prettifyError(parsed.error)}`);
  }
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(timedOut(tool.name, call.timeoutMs)), call.timeoutMs);
  const signal = AbortSignal.any([call.signal, deadline.signal]);
  const unanswered = new Set<unknown>();
  const ask: ToolContext["ask"] = (question) =>
    call.ask(question).catch((error) => {
      unanswered.add(error);
      throw error;
    });
  try {
    signal.throwIfAborted();
    const work = Promise.resolve(tool.run(parsed.data, { ...call, signal, ask }));
    return resultOf(tool.name, await untilAborted(work, signal), call);
  } catch (cause) {
    signal.throwIfAborted();
    throw unanswered.has(cause) ? cause : thrownFault(tool.name, cause, call.readOnly);
  } finally {
    clearTimeout(timer);
  }
}

function resultOf(name: string, value: unknown, call: Call): ToolResult {
  let json: string;
  try {
    json = JSON.stringify(value, bigIntAsJson) ?? "null";
  } catch (cause) {
    throw unusable(name, `its result is not JSON (${messageOf(cause).split("\n")[0]})`, call, cause);
  }
  if (Buffer.byteLength(json) > MAX_RESULT_BYTES) throw unusable(name, TOO_LARGE, call);
  const output: Json = JSON.parse(json);
  return { output, text: asText(output), files: [] };
}
