import type { Context } from "hono";
import { z } from "zod";
import { parseBody } from "../core/body.js";
import { CadreError } from "../core/errors.js";
import { demandRole, type Identity, type Role } from "../core/people.js";

interface Call<Query, Body> {
  /** A `{name}` of the path. */
  param(name: string): string;
  query: Query;
  body: Body;
  who: Identity;
  context: Context;
}

interface Description<Query, Body, Reply> {
  /** The `operationId`. */
  name: string;
  method: "get" | "post" | "put" | "delete";
  path: string;
  summary: string;
  /** The least role that may call it: by default `viewer` to read, and `admin` for anything else. */
  role?: Role | "anybody";
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Makes the body from a `multipart/form-data` request, for a route that takes files. */
  form?(data: FormData): Promise<unknown>;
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
  const { query, body, status = 200, role = description.method === "get" ? "viewer" : "admin" } = description;
  return {
    ...description,
    role,
    async respond(context) {
      const who = context.get("who");
      if (role !== "anybody") demandRole(who, role);
      const reply = await handle({
        param: (name) => context.req.param(name) ?? "",
        query: (query && checked(query, context.req.query())) as Query,
        body: (body && checked(body, await bodyOf(context, description.form))) as Body,
        who,
        context,
      });
      return reply instanceof Response ? reply : context.json(reply as object, status);
    },
  };
}

export const isForm = (context: Context): boolean =>
  /^multipart\/form-data/i.test(context.req.header("Content-Type") ?? "");

async function bodyOf(context: Context, form: Route["form"]): Promise<unknown> {
  if (!form || !isForm(context)) return parseBody(await context.req.text());
  const data = await context.req.formData().catch(() => {
    throw new CadreError("invalid_call", "The body is not a well-formed multipart form.");
  });
  return parseBody(JSON.stringify(await form(data)));
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const faults = error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  throw new CadreError("invalid_call", faults.join("\n"));
}
