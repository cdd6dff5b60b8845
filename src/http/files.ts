import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { getMimeType } from "hono/utils/mime";
import type { Cadre } from "../api.js";
import { CadreError } from "../core/errors.js";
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
    async ({ param, context }) => {
      const { files } = await cadre.show(param("id"));
      const path = /^\d+$/.test(param("index")) ? files[Number(param("index"))] : undefined;
      if (!path) {
        throw new CadreError("not_found", `No such file: this run has ${files.length}, counted from 0.`);
      }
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
    },
  );
}
