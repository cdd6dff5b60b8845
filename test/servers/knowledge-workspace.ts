import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { createServer } from "../../src/servers/knowledge/server.js";
import type { Env } from "../../src/servers/server.js";
import { connect } from "./connect.js";
import { startStandIn } from "./knowledge-stand-in.js";

/** The server over a temporary folder of documents. `open` starts another server on the same folder. */
export async function library(documents: Record<string, string | Uint8Array>, env: Env = {}) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-knowledge-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const path = (file: string) => join(dir, "data/documents", file);
  function write(file: string, content: string | Uint8Array) {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), content);
  }
  async function open(changes: Env = {}) {
    const server = await connect(createServer, { dir, env: { ...env, ...changes } });
    onTestFinished(server.close);
    async function ask(tool: string, args: Record<string, unknown> = {}) {
      const { isError, text, output } = await server.call(tool, args);
      if (isError) throw new Error(text);
      return output;
    }
    return { ...server, ask, search: (query: string, args = {}) => ask("search", { query, ...args }) };
  }
  for (const [file, content] of Object.entries(documents)) write(file, content);
  return { dir, path, write, open, ...(await open()) };
}

export async function endpoint(extract?: (passage: string) => unknown) {
  const standIn = await startStandIn(extract);
  onTestFinished(standIn.close);
  return standIn;
}

export function filesOf({ passages }: { passages: { file: string }[] }): string[] {
  return passages.map(({ file }) => file.replace("data/documents/", ""));
}
