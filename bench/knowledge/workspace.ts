import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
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

export function load<Value = Record<string, string>>(file: string): [string, Value][] {
  return Object.entries(parse(readFileSync(new URL(file, import.meta.url), "utf8")));
}

export const documentsIn = (...files: string[]): Documents =>
  files
    .flatMap((file) => load(file))
    .map(([name, sections]) => {
      const body = Object.entries(sections).map(([heading, text]) => `## ${heading}\n\n${text}\n`);
      return [`${name}.md`, `# ${name}\n\n${body.join("\n")}`] as const;
    });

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
      // One in a language that the model cannot read is counted, since that is how it is meant to go.
      const fellBack = output?.notice && !output.notice.includes("cannot read");
      if (result.isError || fellBack) throw new Error(JSON.stringify(result.content));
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
