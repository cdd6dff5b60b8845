import { isIP, type LookupFunction } from "node:net";
import { MIMEType } from "node:util";
import type { Dispatcher } from "undici";
import type { z } from "zod";
import { type Env, PassingFault, UnknownOutcome } from "../server.js";
import { dispatcherFor, proxyFor } from "./proxy.js";

export interface HttpRequest {
  /** Names the other side in errors, which never quote the URL. */
  service: string;
  url: URL;
  method?: "GET" | "POST" | "PATCH";
  headers?: Record<string, string>;
  json?: unknown;
  form?: URLSearchParams;
  signal: AbortSignal;
  /** The request changes something, so a lost reply leaves its outcome unknown. */
  writes?: boolean;
  /** Holds the proxy variables. By default they are those of this process. */
  env?: Env;
  timeoutMs?: number;
  maxBytes?: number;
  /** Asked before every connection, a redirect's too. It throws, or may supply the DNS lookup to use. */
  guard?(host: string, port: string): LookupFunction | undefined;
  /** How long to wait, if the response is this service's way of saying "too many requests". */
  throttled?(response: HttpResponse): number | undefined;
}

export interface HttpResponse {
  request: HttpRequest;
  ok: boolean;
  status: number;
  headers: { get(name: string): string | null };
  /** Where the redirects led. */
  url: string;
  body: Buffer;
}

/** Our own decision to stop, whose message is fit to show as it is. */
export class Refusal extends Error {}

const PASSING_CODES = new Set([
  ...["ECONNREFUSED", "ECONNRESET", "EPIPE", "ETIMEDOUT", "EAI_AGAIN", "ENETUNREACH", "EHOSTUNREACH"],
  ...["UND_ERR_CONNECT_TIMEOUT", "UND_ERR_SOCKET"],
]);

/** Makes one request. Throttling, 5xx and network faults throw; other statuses are the caller's to explain. */
export async function send(request: HttpRequest): Promise<HttpResponse> {
  const response = await exchange(request);
  const { service, writes, throttled } = request;
  const wait =
    throttled?.(response) ?? (response.status === 429 ? (retryAfter(response) ?? 5000) : undefined);
  if (wait !== undefined) {
    throw new PassingFault(
      `${service} is limiting requests. Try again in ${Math.ceil(wait / 1000)} s.`,
      wait,
    );
  }
  if (response.status < 500) return response;
  const fault = `${service} answered HTTP ${response.status}`;
  throw writes ? unknownOutcome(fault) : new PassingFault(`${fault}. Try again later.`, retryAfter(response));
}

const portOf = ({ port, protocol }: { port: string; protocol: string }) =>
  port || (protocol === "https:" ? "443" : "80");

/**
 * A proxy looks a name up itself, so the guard judges what this machine makes of it. Where only the proxy can
 * find a name, one that belongs to an inner network is refused.
 */
async function judgeProxied(url: URL, { guard, env = process.env }: HttpRequest): Promise<void> {
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const lookup = guard && proxyFor(url, env) && guard(host, portOf(url));
  if (!lookup || isIP(host)) return;
  const error = await new Promise((done) => lookup(host, {}, done));
  if (error instanceof Refusal) throw error;
  if (error && /^[^.]*$|\.(internal|local|lan|corp|home\.arpa)$/.test(host))
    throw new Refusal(`${host} is a private name. To fetch from it, add it to WEB_ALLOW_PRIVATE in .env.`);
}

const guardProxied =
  (request: HttpRequest): Dispatcher.DispatcherComposeInterceptor =>
  (dispatch) =>
  (options, handler) => {
    judgeProxied(new URL(options.origin ?? ""), request)
      .then(() => dispatch(options, handler))
      .catch((error) => handler.onResponseError?.(null as never, error));
    return true;
  };

async function exchange(request: HttpRequest): Promise<HttpResponse> {
  const undici = await import("undici");
  const { method = "GET", json, form, timeoutMs = 20_000, env = process.env } = request;
  let connected = false;
  const connect: ReturnType<typeof undici.buildConnector> = (target, done) => {
    try {
      const lookup = request.guard?.(target.hostname, portOf(target));
      undici.buildConnector(lookup ? { lookup } : {})(target, done);
    } catch (error) {
      done(error as Error, null);
    }
  };
  // No pool: on a reused connection that had gone stale, a write that never left would look lost.
  const dispatcher = dispatcherFor(undici, env, { connect }, () => {
    connected = true;
  });
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const response = await undici.fetch(request.url, {
      method,
      headers: {
        "user-agent": "cadre",
        ...(json ? { "content-type": "application/json" } : {}),
        ...(form && { "content-type": "application/x-www-form-urlencoded" }),
        ...request.headers,
      },
      body: json ? JSON.stringify(json) : form?.toString(),
      // A followed POST may turn into a GET, and pass for a success.
      redirect: method === "GET" ? "follow" : "manual",
      signal: AbortSignal.any([request.signal, deadline]),
      dispatcher: dispatcher.compose(guardProxied(request)),
    });
    const { ok, status, headers, url } = response;
    return { request, ok, status, headers, url, body: await readBody(response.body ?? [], request) };
  } catch (error) {
    throw networkFault(request, error as Error, { connected, late: deadline.aborted });
  } finally {
    void dispatcher.destroy();
  }
}

async function readBody(body: AsyncIterable<Uint8Array> | [], request: HttpRequest): Promise<Buffer> {
  const { service, maxBytes = 20_000_000 } = request;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw new Refusal(`${service} sent more than the limit of ${maxBytes / 1e6} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Only the cause is quoted: fetch's own messages repeat the URL or the header that it objects to. */
function networkFault(
  request: HttpRequest,
  error: Error,
  state: { connected: boolean; late: boolean },
): Error {
  const { service, writes, signal } = request;
  const cause = error.cause as NodeJS.ErrnoException | undefined;
  const stopped = state.late || signal.aborted;
  const reason = stopped
    ? "no answer in time"
    : (cause?.code ?? cause?.message ?? "a malformed key or address");
  const fault = `The request to ${service} failed (${reason})`;
  if (writes && state.connected) return unknownOutcome(fault);
  const refusal = [error, cause].find((candidate) => candidate instanceof Refusal);
  if (refusal) return refusal;
  if (stopped || PASSING_CODES.has(reason)) return new PassingFault(`${fault}. Try again later.`);
  return new Error(`${fault}. Check the address and the settings.`);
}

function unknownOutcome(fault: string): UnknownOutcome {
  return new UnknownOutcome(`${fault}. It may or may not have taken effect: check before you repeat it.`);
}

/** The `Retry-After` header, which holds seconds or a date, in milliseconds. */
export function retryAfter({ headers }: HttpResponse): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** The body as `schema` describes it, or undefined. For error bodies, which a proxy may have replaced. */
export function tryJson<T>(response: HttpResponse, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(response.body.toString()));
  } catch {
    return undefined;
  }
}

export function readJson<T>(response: HttpResponse, schema: z.ZodType<T>): T {
  const value = tryJson(response, schema);
  if (value !== undefined) return value;
  const fault = `${response.request.service} sent a reply that is not in its documented format`;
  throw response.request.writes ? unknownOutcome(fault) : new Error(`${fault}.`);
}

export function mediaType({ headers }: HttpResponse): MIMEType | undefined {
  try {
    return new MIMEType(headers.get("content-type") ?? "");
  } catch {
    return undefined;
  }
}

/** A page or feed, decoded as a browser would: by its byte order mark, header or own declaration. */
export async function readText(response: HttpResponse): Promise<string> {
  const { decodeBuffer } = await import("encoding-sniffer");
  const transportLayerEncodingLabel = mediaType(response)?.params.get("charset") ?? undefined;
  return decodeBuffer(response.body, { transportLayerEncodingLabel, defaultEncoding: "utf-8" });
}

/** A service's own words for an error message: short, and without the secret that it may echo. */
export function quote(response: HttpResponse, words: string | undefined, secret: string): string {
  const said = words?.replaceAll(secret, "[hidden]").replace(/\s+/g, " ").trim().slice(0, 300);
  return `${response.request.service} answered HTTP ${response.status}${said ? ` (${said})` : ""}.`;
}
