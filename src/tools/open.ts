import { untilAborted } from "../core/abort.js";
import { LONGEST_TIMER_MS, toMs } from "../core/duration.js";
import { CadreError, suggest } from "../core/errors.js";
import { shorten } from "../core/json.js";
import { matchesTool, toolName } from "../core/permissions.js";
import type { Settings, ToolSettings } from "../core/settings.js";
import type { Intercept, Tool, ToolResult, Tools } from "../core/tool.js";
import type { Workspace } from "../core/workspace.js";
import { thrownFault } from "./doubt.js";
import { type GivenTool, offerFunctions } from "./functions.js";
import { type Home, Server } from "./mcp/server.js";
import { changedMeanwhile, type Offered } from "./source.js";
import { isSummary } from "./summary.js";

export type { FunctionTool, GivenTool } from "./functions.js";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

interface Entry {
  tool: Tool;
  own: ToolSettings;
}

/** The MCP servers and function tools of an organisation. Nothing is started until a tool of it is wanted. */
export function openTools(
  settings: Pick<Settings, "servers" | "tools"> & Home,
  functions: GivenTool[] = [],
  intercept: Intercept = (_call, proceed) => proceed(),
): Tools {
  const given = offerFunctions(functions);
  // Longest name first: `a.b.c` belongs to the server `a.b` if there is one, and otherwise to `a`.
  const servers = Object.entries(settings.servers)
    .map(([name, server]) => new Server(name, server, settings))
    .sort((a, b) => b.name.length - a.name.length);
  const serverOf = (name: string) =>
    given.has(name) ? undefined : servers.find((server) => name.startsWith(`${server.name}.`));
  const namedBy = (pattern: string) => {
    const [head = "", ...rest] = toolName(pattern).split("*");
    if (rest.length === 0) return servers.filter((server) => server === serverOf(head));
    return servers.filter((server) => server === serverOf(head) || `${server.name}.`.startsWith(head));
  };
  const entries = new WeakMap<Offered, Entry>();
  const entryOf = (offered: Offered) => {
    const entry = entries.get(offered) ?? applySettings(offered, settings.tools);
    entries.set(offered, entry);
    return entry;
  };

  async function find(name: string): Promise<Offered> {
    const offers = await serverOf(name)?.tools();
    const offered = offers ? offers.get(name) : await given.get(name)?.();
    if (offered) return offered;
    const names = offers ? [...offers.keys()] : [...given.keys(), ...servers.map((s) => `${s.name}.*`)];
    throw new CadreError("unknown_tool", `There is no tool "${name}". ${suggest(name, names)}`);
  }

  return {
    async list(patterns, workspace) {
      const named = new Set(patterns.flatMap(namedBy).filter((server) => server.missing.length === 0));
      const lists = await Promise.all([
        ...[...given].filter(([name]) => matchesTool(patterns, name)).map(([, offer]) => offer()),
        ...[...named].map(async (server) =>
          [...(await server.tools()).values()].filter(
            ({ name }) => matchesTool(patterns, name) && serverOf(name) === server,
          ),
        ),
      ]);
      return lists
        .flat()
        .map(await within(workspace))
        .map((offered) => entryOf(offered).tool);
    },

    missing: (pattern) => [...new Set(namedBy(pattern).flatMap((server) => server.missing))],

    async call(written, args, context, workspace) {
      context.signal.throwIfAborted();
      const name = given.has(written) ? written : toolName(written);
      const offered = (await within(workspace))(await untilAborted(find(name), context.signal));
      const { tool, own } = entryOf(offered);
      if (context.asRead && !tool.readOnly) throw changedMeanwhile(name);
      const allowed = own.timeout === undefined ? serverOf(name)?.settings.timeoutMs : toMs(own.timeout);
      const timeoutMs = Math.min(allowed ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMER_MS);
      const failsWhen = own.failsWhen === undefined ? undefined : new RegExp(own.failsWhen);
      let answered = false;
      const proceed = async () => {
        const real = await offered.call(args, { ...context, readOnly: tool.readOnly, timeoutMs });
        answered = true;
        return real;
      };
      let result: ToolResult;
      try {
        result = await intercept({ tool, args }, proceed);
      } catch (error) {
        throw answered ? thrownFault(name, error, tool.readOnly) : error;
      }
      if (failsWhen?.test(result.text)) {
        throw new CadreError("tool_failed", `${name} failed: ${shorten(result.text, 2000)}`);
      }
      // The bundled servers write their text for models.
      return !serverOf(name)?.settings.bundled && isSummary(result) ? { ...result, summary: true } : result;
    },

    async close() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}

async function within(workspace: Workspace | undefined): Promise<(offered: Offered) => Offered> {
  if (!workspace) return (offered) => offered;
  const { inWorkspace } = await import("./workspace/tools.js");
  return (offered) => inWorkspace(offered, workspace);
}

/** Each setting comes from the most specific pattern that gives it, and else from the tool itself. */
function applySettings(offered: Offered, settings: Settings["tools"]): Entry {
  const { name, description, inputSchema, hints, instructions } = offered;
  const specificity = (pattern: string) =>
    pattern.includes("*") ? pattern.replaceAll("*", "").length : Number.MAX_SAFE_INTEGER;
  const own: ToolSettings = Object.fromEntries(
    Object.entries(settings)
      .filter(([pattern]) => matchesTool([pattern], name))
      .sort(([a], [b]) => specificity(toolName(a)) - specificity(toolName(b)))
      .flatMap(([, values]) => Object.entries(values).filter(([, value]) => value !== undefined)),
  );
  const readOnly = own.readOnly ?? hints.readOnly;
  const tool = {
    name,
    description,
    inputSchema,
    readOnly: readOnly === true,
    declaresWrites: readOnly === false,
    idempotent: readOnly === true || (own.idempotent ?? hints.idempotent ?? false),
    openWorld: own.openWorld ?? hints.openWorld ?? true,
    ...(instructions && { instructions }),
  };
  return { tool, own };
}
