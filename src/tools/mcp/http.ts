import {
  type FetchLike,
  isJSONRPCRequest,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import * as undici from "undici";
import { untilAborted } from "../../core/abort.js";
import { retryAfterIn } from "../../core/outages.js";
import type { Env } from "../../core/settings.js";
import { dispatcherFor } from "../../servers/remote/proxy.js";
import { MAX_RESULT_BYTES } from "../source.js";
import { keepingDigits } from "./digits.js";
import { overflowed, STREAM_ENDED, STREAM_OVERFLOWED, TurnedAway } from "./faults.js";

/** The stream that a GET opens is the client's own business. Only a request that was turned away is thrown. */
const heedingRefusals =
  (send: FetchLike): FetchLike =>
  async (target, init) => {
    const response = await send(target, init);
    if (init?.method !== "POST" || ![429, 503].includes(response.status)) return response;
    await response.body?.cancel();
    throw new TurnedAway(response.status, retryAfterIn(response.headers));
  };

/** A transport to a remote server, with its own sockets, which close with it. */
export function httpTransport(
  kind: "http" | "sse",
  url: string,
  headers: Record<string, string>,
  env: Env,
  authorise: (send: FetchLike) => FetchLike,
): Transport {
  // By default fetch gives up after five minutes of silence, whatever time-out a tool was given.
  // One SSE response carries all the results of a connection, so its size says nothing.
  const maxResponseSize = kind === "http" ? MAX_RESULT_BYTES : -1;
  const dispatcher = dispatcherFor(undici, env, { headersTimeout: 0, bodyTimeout: 0, maxResponseSize });
  const send = ((target, init) => undici.fetch(target, { ...(init as object), dispatcher })) as FetchLike;
  const options = {
    requestInit: { headers },
    fetch: keepingDigits(heedingRefusals(authorise(send))),
  };
  const transport =
    kind === "http" ? new Streamable(new URL(url), options) : new SSEClientTransport(new URL(url), options);
  transport.onclose = () => void dispatcher.destroy().catch(() => {});
  // The event source would reconnect by itself, into a new session that nobody has initialised.
  transport.onerror = (error) => {
    if (error instanceof SseError) void transport.close();
    if (transport instanceof Streamable && overflowed(error)) transport.overflowed = true;
  };
  return transport;
}

class Streamable extends StreamableHTTPClientTransport {
  /** The stream that is about to end went past the limit. */
  overflowed = false;

  /** Left alone, a request whose stream ends without an answer would wait out its whole time-out. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    // After an answer, the client ignores this second one.
    const onRequestStreamEnd = () => {
      const code = this.overflowed ? STREAM_OVERFLOWED : STREAM_ENDED;
      this.overflowed = false;
      const error = { code, message: "the stream ended before the answer" };
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override async close(): Promise<void> {
    const patience = AbortSignal.timeout(250);
    await untilAborted(this.terminateSession(), patience).catch(() => {});
    await super.close();
  }
}
