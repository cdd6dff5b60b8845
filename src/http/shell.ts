import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import { CadreError } from "../core/errors.js";
import { packageFile } from "../servers/package.js";
import { CONSOLE_POLICY, INERT_POLICY } from "./policies.js";

const FILES = ["index.html", "frame.html", "main.js", "style.css", "icon.svg"];

/** The console's own files. They hold no data, and a browser asks for them before it has the token. */
export function consoleShell(): Hono {
  const shell = new Hono();
  for (const file of FILES) {
    shell.get(file === "index.html" ? "/" : `/${file}`, etag(), async (context) => {
      const text = await readFile(packageFile("dist/console", file), "utf8").catch((cause: unknown) => {
        throw new CadreError("not_found", "The console has not been built. Run: npm run build", { cause });
      });
      return context.body(text, 200, {
        "Content-Type": getMimeType(file) ?? "text/plain",
        "Content-Security-Policy": file === "frame.html" ? INERT_POLICY : CONSOLE_POLICY,
        "Cache-Control": "no-cache",
      });
    });
  }
  return shell;
}
