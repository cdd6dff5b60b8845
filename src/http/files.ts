import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { Cadre } from "../api.js";
import { CadreError } from "../core/errors.js";
import type { BoundFile, Pending } from "../core/run.js";
import { INERT_POLICY } from "./policies.js";
import { type Route, route } from "./route.js";

export function fileRoute(cadre: Cadre): Route {
  return route(
    {
      name: "getFile",
      method: "get",
      path: "/api/runs/{id}/files/{index}",
      summary: "A file that a run made, by its place in the run's `files`, counted from 0.",
      reply: "application/octet-stream",
    },
    async ({ param, context }) => sendFile(context, (await cadre.show(param("id"))).files, param("index")),
  );
}

/** An item's files, each once, in the order in which they are served. Each is the very content that is decided on. */
export function filesOf(item: Pick<Pending, "items" | "files">): BoundFile[] {
  const all = (item.items ?? [item]).flatMap(({ files = [] }) => files);
  return [...new Map(all.map((file) => [fileKey(file), file])).values()];
}

export const fileKey = ({ id, path }: BoundFile): string => `${id} ${path}`;

export const sendFileOf = (
  context: Context,
  item: Pick<Pending, "items" | "files">,
  index: string,
): Promise<Response> =>
  sendFile(
    context,
    filesOf(item).map(({ copy }) => copy),
    index,
  );

async function sendFile(context: Context, paths: (string | undefined)[], index: string): Promise<Response> {
  const path = /^\d+$/.test(index) ? paths[Number(index)] : undefined;
  if (!path) throw new CadreError("not_found", `No such file: there are ${paths.length}, counted from 0.`);
  const name = basename(path);
  if (!(await stat(path).catch(() => undefined))?.isFile()) {
    throw new CadreError("not_found", `${name} has been moved or deleted since the run made it.`);
  }
  const file = await openAsBlob(path);
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);
  return context.body(file.stream(), 200, {
    "Content-Type": getMimeType(name) ?? "application/octet-stream",
    "Content-Length": String(file.size),
    "Content-Disposition": `inline; filename*=UTF-8''${encoded}`,
    "Content-Security-Policy": `sandbox; ${INERT_POLICY}`,
  });
}
