import { isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { isForm } from "./route.js";

const MAX_BODY_MB = 4;
/** A request's attachments come in a form. */
const MAX_FORM_MB = 24;

export function refuse(context: Context, status: ContentfulStatusCode, code: string, message: string) {
  return context.json({ error: { code, message } }, status);
}

const urlOf = (text: string) => (URL.canParse(text) ? new URL(text) : undefined);

/**
 * Keeps other sites' pages out. Such a page can reach this server under a name of its own (DNS rebinding),
 * so names must be listed. An address cannot be rebound, so any will do.
 */
export function ownSiteOnly(allowedHosts: string[]): MiddlewareHandler {
  const listed = allowedHosts.flatMap(
    (host) => urlOf(host.includes("://") ? host : `http://${host}`)?.hostname ?? [],
  );
  return async (context, next) => {
    const { host, hostname } = new URL(context.req.url);
    if (hostname !== "localhost" && !listed.includes(hostname) && !isIP(hostname.replace(/^\[|]$/g, ""))) {
      const message = `This server does not answer as ${hostname}. Allow that name with --allow-host.`;
      return refuse(context, 403, "forbidden", message);
    }
    const origin = context.req.header("Origin");
    const from = urlOf(origin ?? "");
    // Behind a proxy that rewrites Host, the console's own origin is known only from the list.
    if (origin !== undefined && !(from && (from.host === host || listed.includes(from.hostname)))) {
      return refuse(context, 403, "forbidden", `Pages at ${origin} may not call this server.`);
    }
    return next();
  };
}

export function smallBodiesOnly(): MiddlewareHandler {
  const limit = (megabytes: number) =>
    bodyLimit({
      maxSize: megabytes * 2 ** 20,
      onError: (context) => refuse(context, 413, "too_large", `The body is larger than ${megabytes} MB.`),
    });
  return (context, next) => {
    // To count a body of unstated length, `bodyLimit` copies the request, which works only on a native one.
    const { url, method, headers, body, signal } = context.req.raw;
    if (body) context.req.raw = new Request(url, { method, headers, body, signal, duplex: "half" });
    return limit(context.req.path.startsWith("/api/runs") && isForm(context) ? MAX_FORM_MB : MAX_BODY_MB)(
      context,
      next,
    );
  };
}
