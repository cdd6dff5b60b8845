import type { Context } from "hono";
import { z } from "zod";
import { CadreError, messageOf } from "../core/errors.js";

const MAX_DEPTH = 64;

interface Call<Query, Body> {
  /** A `{name}` of the path. */
  param(name: string): string;
  query: Query;
  body: Body;
  context: Context;
}

interface Description<Query, Body, Reply> {
  /** The `operationId`. */
  name: string;
  method: "get" | "post" | "put" | "delete";
  path: string;
  summary: string;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** The schema of a JSON reply, or the media type of a `Response` that the handler makes itself. */
  reply: z.ZodType<Reply> | string;
  status?: 200 | 201 | 202;
}

export interface Route extends Description<unknown, unknown, unknown> {
  respond(context: Context): Promise<Response>;
}

/** One operation. Its schemas check the request, type the handler and make the OpenAPI document. */
export function route<Query = unknown, Body = unknown, Reply = Response>(
  description: Description<Query, Body, Reply>,
  handle: (call: Call<Query, Body>) => NoInfer<Reply> | Promise<NoInfer<Reply>>,
): Route {
  const { query, body, status = 200 } = description;
  return {
    ...description,
    async respond(context) {
      const reply = await handle({
        param: (name) => context.req.param(name) ?? "",
        query: (query && checked(query, context.req.query())) as Query,
        body: (body && checked(body, parseBody(await context.req.text()))) as Body,
        context,
      });
      return reply instanceof Response ? reply : context.json(reply as object, status);
    },
  };
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const faults = error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  throw new CadreError("invalid_call", faults.join("\n"));
}

function parseBody(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new CadreError("invalid_call", `The body is not JSON. ${messageOf(error)}`);
  }
  if (fits(value, MAX_DEPTH)) return value;
  throw new CadreError("invalid_call", `The body is nested more than ${MAX_DEPTH} levels deep.`);
}

function fits(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((item) => fits(item, depth - 1));
}
