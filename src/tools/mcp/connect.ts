import {
  Client,
  type FetchLike,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  type Transport,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.js";
import { LONGEST_TIMER_MS } from "../../core/duration.js";
import { CadreError, isCadreError } from "../../core/errors.js";
import type { ServerSettings, Settings } from "../../core/settings.js";
import { VERSION } from "../../servers/package.js";
import type { Child } from "../child.js";
import type { Account } from "../oauth/account.js";
import { Connection } from "./connection.js";
import { isTimeout, outageIn, reasonOf, statusOf, unreachable } from "./faults.js";
import { launch } from "./launch.js";
import { mendSlips } from "./slips.js";
import { ChildTransport } from "./stdio.js";

/** The first start by npx or uvx downloads the server. */
const START_TIMEOUT_MS = 60_000;
const REMOTE_TIMEOUT_MS = 30_000;

export interface Target {
  name: string;
  settings: ServerSettings;
  home: Pick<Settings, "dir" | "env">;
  account?: Account;
}

/** Connects in whichever revision and transport the server speaks. `started` is a stdio server's process. */
export function connect(
  target: Target,
  started: Child | undefined,
  signal: AbortSignal,
): Promise<Connection> {
  const { settings } = target;
  return settings.transport === "stdio"
    ? connectLocal(target, settings, started, signal)
    : connectRemote(target, settings, signal);
}

/**
 * The 2025 handshake goes first, since nearly every server takes it and some die of a 2026 probe.
 * Only a server that refuses it is started a second time.
 */
async function connectLocal(
  target: Target,
  settings: ServerSettings & { transport: "stdio" },
  started: Child | undefined,
  signal: AbortSignal,
): Promise<Connection> {
  const child = started ?? (await launch(target.name, settings, target.home));
  const timeoutMs = Math.min(Math.max(settings.timeoutMs || START_TIMEOUT_MS, 10_000), LONGEST_TIMER_MS);
  try {
    return await handshake(target, new ChildTransport(child), started ? "legacy" : "auto", timeoutMs, signal);
  } catch (cause) {
    signal.throwIfAborted();
    const refused = cause instanceof ProtocolError;
    if (refused && started) return connectLocal(target, settings, undefined, signal);
    let reason = refused ? reasonOf(cause) : await child.ended;
    if (isTimeout(cause))
      reason = `it did not answer within ${timeoutMs / 1000} s. Its entry can set a longer timeout`;
    if (child.startError?.code === "ENOENT") {
      reason = `the command "${settings.command}" was not found. Install it, or correct the server's entry`;
    }
    const message = `The server "${target.name}" did not start: ${reason}.${child.lastWords}`;
    const transient = !child.startError && !refused && !isTimeout(cause);
    throw new CadreError("server_unavailable", message, {
      cause,
      transient,
      outage: child.startError || refused ? undefined : "silent",
    });
  }
}

async function connectRemote(
  target: Target,
  settings: ServerSettings & { transport: "http" | "sse" },
  signal: AbortSignal,
): Promise<Connection> {
  const { httpTransport } = await import("./http.js");
  const ways = [
    ["http", "auto"],
    // Some 2025 servers answer the 2026 probe with a fault that says nothing of their age.
    ["http", "legacy"],
    ["sse", "legacy"],
  ] as const;
  const faults: unknown[] = [];
  // The SSE transport keeps only the words of what its fetch throws.
  let refusal: CadreError | undefined;
  const authorise = (send: FetchLike): FetchLike => {
    const authorised = target.account?.authorised(send) ?? send;
    return (...request) =>
      authorised(...request).catch((error) => {
        if (isCadreError(error)) refusal = error;
        throw error;
      });
  };
  for (const [kind, mode] of settings.transport === "sse" ? ways.slice(-1) : ways) {
    try {
      const transport = httpTransport(kind, settings.url, settings.headers, target.home.env, authorise);
      return await handshake(target, transport, mode, REMOTE_TIMEOUT_MS, signal);
    } catch (fault) {
      signal.throwIfAborted();
      if (refusal) throw refusal;
      const decisive =
        unreachable(fault) || isTimeout(fault) || [401, 403, 429, 503].includes(statusOf(fault) ?? 0);
      faults[decisive ? "unshift" : "push"](fault);
      if (decisive) break;
    }
  }
  const [cause] = faults;
  const status = statusOf(cause);
  // The rest of a URL may hold a key.
  const place = URL.canParse(settings.url) ? ` at ${new URL(settings.url).origin}` : "";
  const message = `The server "${target.name}"${place} cannot be used: ${reasonOf(cause)}.`;
  const transient = place !== "" && (status === undefined || status === 429 || status >= 500);
  throw new CadreError("server_unavailable", message, {
    cause,
    transient,
    ...(transient && { outage: "silent", ...outageIn(cause) }),
  });
}

async function handshake(
  target: Target,
  transport: Transport,
  mode: "auto" | "legacy",
  timeout: number,
  signal: AbortSignal,
): Promise<Connection> {
  const changes = { autoRefresh: false, debounceMs: 0, onChanged: () => connection.toolsChanged() };
  const client = new Client(
    { name: "cadre", version: VERSION },
    {
      versionNegotiation: { mode },
      capabilities: { elicitation: { form: {}, url: {} } },
      listChanged: { tools: changes, resources: changes, prompts: changes },
      logger: {},
    },
  );
  const connection = new Connection(target, client, transport);
  // The client's own time-out does not cover the wait for an SSE stream to open.
  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(new SdkError(SdkErrorCode.RequestTimeout, "it did not answer")),
    timeout,
  );
  try {
    await untilAborted(client.connect(transport, { timeout }), AbortSignal.any([signal, late.signal]));
    mendSlips(transport);
    return connection;
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
