import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { addTool } from "../server.js";
import { Fence } from "./fence.js";
import { filePath } from "./reads.js";
import { MAX_FILE_BYTES, readText, writeText } from "./text.js";

const annotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };
const text = z.string().max(5_000_000);

export function addWrite(server: McpServer, dir: string): void {
  addTool(server, "write", {
    description:
      "Writes a text file in the workspace, replacing any of that name. Folders are made as needed.",
    input: z.object({ path: filePath, content: text }),
    output: z.object({ path: z.string(), bytes: z.number() }),
    annotations: { ...annotations, idempotentHint: true },
    run({ path, content }) {
      const fence = new Fence(dir);
      const place = fence.writable(path);
      writeText(place, path, content);
      const output = { path: fence.shown(place), bytes: Buffer.byteLength(content) };
      return { output, text: `Wrote ${output.path}.`, files: [place] };
    },
  });
}

export function addEdit(server: McpServer, dir: string): void {
  addTool(server, "edit", {
    description: "Replaces one exact passage of a text file in the workspace.",
    input: z.object({
      path: filePath,
      oldText: text.min(1),
      newText: text,
      all: z.boolean().default(false).describe("Replace every occurrence"),
    }),
    output: z.object({ path: z.string(), replacements: z.number() }),
    annotations: { ...annotations, idempotentHint: false },
    run({ path, oldText, newText, all }) {
      const fence = new Fence(dir);
      const place = fence.writable(path);
      const before = readText(place, path);
      // Models write bare line feeds, whatever the file has.
      const crlf = before.includes("\r\n") && !/(?<!\r)\n/.test(before);
      const inKind = (passage: string) => (crlf ? passage.replace(/\r?\n/g, "\r\n") : passage);
      const parts = before.split(inKind(oldText));
      const replacements = parts.length - 1;
      if (replacements === 0)
        throw new Error(`${path} does not hold oldText. Read the file, and copy the passage exactly.`);
      if (replacements > 1 && !all) {
        throw new Error(
          `${path} holds oldText ${replacements} times. Add the lines around it, or set all to true.`,
        );
      }
      if (before.length + replacements * (newText.length - oldText.length) > MAX_FILE_BYTES) {
        throw new Error(`The edit would take ${path} past ${MAX_FILE_BYTES / 1e6} MB.`);
      }
      writeText(place, path, parts.join(inKind(newText)));
      const output = { path: fence.shown(place), replacements };
      return { output, text: `Edited ${output.path}.`, files: [place] };
    },
  });
}
