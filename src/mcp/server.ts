import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type ServerNotification,
  type ServerRequest,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { parsed } from "../core/calls.js";
import { isCadreError, messageOf, suggest } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { ADMINISTRATOR, demandRole, hasRole, type Identity, type Role, startedBy } from "../core/people.js";
import { VERSION } from "../servers/package.js";
import { annotationsOf } from "./annotations.js";
import { type Caller, collect, ownRun, runIdFor, start } from "./calls.js";
import { offersOf, schemaOf } from "./offers.js";
import { offerPrompts } from "./prompts.js";
import { progressLine, reportOf, reportSchema, reportToCadre } from "./report.js";
import { offerResources } from "./resources.js";

/** The official SDK's clients give a call up after a minute. */
const DEFAULT_WAIT_MS = 50_000;

export interface McpOptions {
  /** How long a call waits for its run before it answers with the run's id. */
  waitMs?: number;
  /** On stdio: the token of the person for whom the client acts. Without one it acts for the administrator. */
  personToken?: string;
  /** Hears of faults that no caller is told of. */
  onProblem?(message: string): void;
}

type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

const INSTRUCTIONS =
  "Each ask_ and run_ tool starts a run in an organisation of agents. If an answer says that the run has not " +
  "finished, collect it with get_run and do not start it again. Only a person can approve what a run waits for.";

const idSchema = z.strictObject({ id: z.string().describe("The run's id, from an earlier answer.") });

const RUN_TOOLS: Tool[] = [
  {
    name: "get_run",
    description:
      "Collects a run that had not finished: waits a while for it, and gives its result or its state.",
    inputSchema: schemaOf(idSchema),
    annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  },
  {
    name: "cancel_run",
    description: "Stops a run for good. What it has already done is not undone.",
    inputSchema: schemaOf(idSchema),
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  },
];

const roleFor = (tool: string): Role => (tool === "get_run" ? "viewer" : "operator");

function callerOf({ signal, _meta, sendNotification }: Extra, waitMs: number): Caller {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  return {
    waitMs,
    signal,
    onEvent(event) {
      const message = progressLine(event);
      if (progressToken === undefined || message === undefined) return;
      const params = { progressToken, progress: ++progress, message };
      // Progress cannot be sent to a client that has gone, but its run goes on.
      sendNotification({ method: "notifications/progress", params }).catch(() => {});
    },
  };
}

/** One client's MCP server for an organisation. A service on the same store carries on its runs after a wait. */
export function createServer(
  cadre: Cadre,
  { waitMs = DEFAULT_WAIT_MS, personToken, onProblem }: McpOptions = {},
): Server {
  const server = new Server(
    { name: "cadre", version: VERSION },
    {
      capabilities: { tools: {}, prompts: {}, resources: { listChanged: true } },
      instructions: INSTRUCTIONS,
    },
  );
  const report = (error: unknown) => onProblem?.(messageOf(error));

  const identityOf = async ({ authInfo }: Extra): Promise<Identity> =>
    (authInfo?.extra?.who as Identity | undefined) ??
    (personToken ? cadre.people.identify(personToken) : ADMINISTRATOR);

  const admit = async (extra: Extra) => demandRole(await identityOf(extra), "viewer");
  offerPrompts(server, cadre, admit);
  const known = offerResources(server, cadre, admit);

  async function call({ params }: CallToolRequest, extra: Extra): Promise<CallToolResult> {
    const { name, _meta: meta = {} } = params;
    const who = await identityOf(extra);
    demandRole(who, roleFor(name));
    const args = (params.arguments ?? {}) as JsonObject;
    const { "cadre/effectKey": key, "cadre/timeoutMs": timeoutMs } = meta;
    const fromCadre = typeof timeoutMs === "number";
    // Another Cadre says how long it waits, and would cancel the run after that.
    const caller = callerOf(extra, fromCadre ? 0.8 * timeoutMs : waitMs);
    const id = () => ownRun(parsed(idSchema, args).id);
    if (name === "get_run") return reportOf(known(await collect(cadre, id(), caller)));
    if (name === "cancel_run") return { ...reportOf(await cadre.cancel(id())), isError: false };

    const offers = offersOf(cadre.organisation);
    const offer = offers.find(({ tool }) => tool.name === name);
    if (!offer) {
      const names = [...offers.map(({ tool }) => tool), ...RUN_TOOLS].map((tool) => tool.name);
      throw new McpError(ErrorCode.InvalidParams, `There is no tool "${name}". ${suggest(name, names)}`);
    }
    const effectKey = typeof key === "string" ? key : undefined;
    const run = await start(
      cadre,
      startedBy(who, { ...offer.jobFor(args), id: runIdFor(name, effectKey) }),
      caller,
      report,
    );
    // The SDK aborts the signal on a lost connection too, which cancels nothing.
    if (extra.signal.aborted && server.transport) await cadre.cancel(run.id);
    known(run);
    return fromCadre ? reportToCadre(run, effectKey !== undefined) : reportOf(run);
  }

  server.setRequestHandler(ListToolsRequestSchema, async (_request, extra) => {
    const who = await identityOf(extra);
    const outputSchema = schemaOf(reportSchema, "output");
    const offered = offersOf(cadre.organisation).map(async ({ tool, step }) => ({
      ...tool,
      annotations: await annotationsOf(cadre, step),
    }));
    return {
      tools: [...(await Promise.all(offered)), ...RUN_TOOLS]
        .filter(({ name }) => hasRole(who, roleFor(name)))
        .map((tool) => ({ ...tool, outputSchema })),
    };
  });
  server.setRequestHandler(CallToolRequestSchema, (request, extra) =>
    call(request, extra).catch((error): CallToolResult => {
      if (error instanceof McpError) throw error;
      // After any fault but a wrong call, a run may have been started.
      const refused =
        isCadreError(error) &&
        ["invalid_call", "not_found", "no_model", "forbidden", "unauthorized"].includes(error.code);
      const content = [{ type: "text" as const, text: messageOf(error) }];
      return { isError: true, content, ...(!refused && { _meta: { "cadre/outcome": "unknown" } }) };
    }),
  );
  return server;
}
