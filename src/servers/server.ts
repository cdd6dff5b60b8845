import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type { z } from "zod";
import { VERSION } from "./package.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** All that a bundled server knows of the world: the organisation's folder and its own variables. */
export interface Workspace {
  dir: string;
  env: Env;
}

export type CreateServer = (workspace: Workspace) => McpServer | Promise<McpServer>;

export interface Call {
  /** Fires when the client cancels or the tool's time is up. */
  signal: AbortSignal;
  /** The same on every attempt at one effect. Only Cadre sends it. */
  effectKey: string | undefined;
  /** By a path in the arguments: a copy of that file as it was approved or written. Only Cadre sends it. */
  copies?: Record<string, string>;
}

export interface Reply<Output> {
  output: Output;
  /** What a person or a model reads; the output as JSON when absent. */
  text?: string;
  /** Absolute paths of the files that the call wrote. */
  files?: string[];
  /** A picture for a model to look at, in base64. */
  image?: { data: string; mimeType: string };
  /** Why the output may be wrong. Cadre makes each a warning of the run. */
  warnings?: string[];
  /** A write was made, and did not do what it was for. Cadre fails the call with this, and does not repeat it. */
  shortfall?: string;
}

export interface Tool<Input extends z.ZodObject, Output extends z.ZodObject> {
  description: string;
  input: Input;
  output: Output;
  annotations: ToolAnnotations & { readOnlyHint: boolean; openWorldHint: boolean };
  /** 30 seconds by default. A write that overruns it has an unknown outcome. */
  timeoutMs?: number;
  run(args: z.output<Input>, call: Call): Reply<z.input<Output>> | Promise<Reply<z.input<Output>>>;
}

/** A write that may or may not have happened, so that nobody repeats it blindly. */
export class UnknownOutcome extends Error {}

/** A fault that changed nothing and should pass: the same call is safe to make again. */
export class PassingFault extends Error {
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs = 1000) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

export function newServer(name: string): McpServer {
  return new McpServer({ name: `cadre-${name}`, version: VERSION });
}

/**
 * Registers a tool. Whatever `run` throws reaches the client as an `isError` result with its message.
 * An unknown argument is refused: were `attachment` or `repository` dropped, the call would not be the one approved.
 */
export function addTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  server: McpServer,
  name: string,
  tool: Tool<Input, Output>,
): void {
  const { description, annotations, input, output } = tool;
  const config = { description, annotations, inputSchema: input.strict(), outputSchema: output };
  server.registerTool<z.ZodObject, z.ZodObject>(name, config, async (args, { signal, _meta }) => {
    const key = _meta?.["cadre/effectKey"];
    const effectKey = typeof key === "string" ? key : undefined;
    const copies = _meta?.["cadre/copies"] as Call["copies"];
    try {
      return success(await runInTime(name, tool, args as z.output<Input>, { signal, effectKey, copies }));
    } catch (error) {
      return failure(error);
    }
  });
}

async function runInTime<Input extends z.ZodObject, Output extends z.ZodObject>(
  name: string,
  tool: Tool<Input, Output>,
  args: z.output<Input>,
  call: Call,
): Promise<Reply<z.input<Output>>> {
  const { timeoutMs = 30_000, annotations } = tool;
  const deadline = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const overrun = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const message = `${name} did not finish within ${timeoutMs / 1000} s.`;
      const error = annotations.readOnlyHint ? new Error(message) : new UnknownOutcome(message);
      reject(error);
      deadline.abort(error);
    }, timeoutMs);
  });
  try {
    const signal = AbortSignal.any([call.signal, deadline.signal]);
    return await Promise.race([overrun, tool.run(args, { ...call, signal })]);
  } finally {
    clearTimeout(timer);
  }
}

function success({
  output,
  text,
  files = [],
  image,
  warnings = [],
  shortfall,
}: Reply<Record<string, unknown>>): CallToolResult {
  const links = files.map((path) => ({
    type: "resource_link" as const,
    uri: pathToFileURL(path).href,
    name: basename(path),
  }));
  const _meta = {
    ...(warnings.length > 0 && { "cadre/warnings": warnings }),
    ...(shortfall && { "cadre/shortfall": shortfall }),
  };
  return {
    structuredContent: output,
    content: [
      { type: "text", text: text ?? JSON.stringify(output) },
      ...links,
      ...(image ? [{ type: "image" as const, ...image }] : []),
    ],
    ...(Object.keys(_meta).length > 0 && { _meta }),
  };
}

function failure(error: unknown): CallToolResult {
  const text = error instanceof Error ? error.message : String(error);
  const result: CallToolResult = { isError: true, content: [{ type: "text", text }] };
  if (error instanceof UnknownOutcome) result._meta = { "cadre/outcome": "unknown" };
  if (error instanceof PassingFault) result._meta = { "cadre/retryAfterMs": error.retryAfterMs };
  return result;
}
