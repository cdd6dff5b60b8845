import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { addTool } from "../server.js";
import { Fence } from "./fence.js";
import { filePath } from "./reads.js";
import { edited, readText, writeText } from "./text.js";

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
    run({ path, ...passage }) {
      const fence = new Fence(dir);
      const place = fence.writable(path);
      const { after, replacements } = edited(readText(place, path), path, passage);
      writeText(place, path, after);
      const output = { path: fence.shown(place), replacements };
      return { output, text: `Edited ${output.path}.`, files: [place] };
    },
  });
}
