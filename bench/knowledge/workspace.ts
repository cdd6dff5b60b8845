import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createServer } from "../../src/servers/knowledge/server.js";
import type { Env } from "../../src/servers/server.js";
import { connect } from "../../test/servers/connect.js";

export const MINILM = { KNOWLEDGE_EMBEDDINGS: "local:Xenova/all-MiniLM-L6-v2" };

type Documents = Iterable<readonly [file: string, text: string]>;

export interface Found {
  mode: string;
  notice?: string;
  documents: number;
  passages: { file: string; heading: string }[];
}

/** The real server over a temporary folder of documents, called through an MCP client. */
export async function openWorkspace(documents: Documents, env: Env) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-knowledge-"));
  mkdirSync(join(dir, "data/documents"), { recursive: true });
  function add(added: Documents): void {
    for (const [file, text] of added) writeFileSync(join(dir, "data/documents", file), text);
  }
  add(documents);
  const { client, close } = await connect(createServer, { dir, env });
  return {
    add,
    async call<Output = Found>(name: string, args: Record<string, unknown> = {}): Promise<Output> {
      const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 3_600_000 });
      const output = result.structuredContent as Partial<Found> | undefined;
      // A search that fell back to full-text must not be counted as a search with vectors.
      if (result.isError || output?.notice) throw new Error(JSON.stringify(result.content));
      return output as Output;
    },
    async close() {
      await close();
      rmSync(dir, { recursive: true });
    },
  };
}

export function share(hits: boolean[]): string {
  const found = hits.filter(Boolean).length;
  return `${(found / hits.length).toFixed(2)} (${found}/${hits.length})`;
}
