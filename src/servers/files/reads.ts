import { existsSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import picomatch from "picomatch";
import { z } from "zod";
import { addTool } from "../server.js";
import { type Entry, Fence } from "./fence.js";
import { excerpt, readImage, readText, withoutBom } from "./text.js";

const MAX_ENTRIES = 1000;
const MAX_MATCHES = 200;
const INSTALLED = /^(node_modules|\.?venv|__pycache__)$/;

const annotations = { readOnlyHint: true, openWorldHint: false };
export const filePath = z.string().min(1).max(4096).describe("Relative to the workspace");
const scope = {
  path: z.string().max(4096).default(".").describe("The whole workspace by default"),
  glob: z.string().min(1).max(200).optional().describe("Only files that match, such as *.md or src/**"),
};

export function addRead(server: McpServer, dir: string): void {
  addTool(server, "read", {
    description: "Reads a text file in the workspace.",
    input: z.object({
      path: filePath,
      line: z.int().min(1).default(1).describe("The first line to read"),
      limit: z.int().min(1).optional().describe("How many lines; all by default"),
      numbered: z.boolean().optional().describe("Show line numbers"),
    }),
    output: z.object({
      path: z.string(),
      content: z.string(),
      lineCount: z.number(),
      truncated: z.boolean(),
    }),
    annotations,
    run({ path, ...part }) {
      const fence = new Fence(dir);
      const place = fence.readable(path);
      const image = readImage(place);
      if (image)
        return {
          ...excerpt("", fence.shown(place), part),
          text: `${fence.shown(place)} is an image.`,
          image,
        };
      return excerpt(readText(place, path), fence.shown(place), part);
    },
  });
}

export function addList(server: McpServer, dir: string): void {
  addTool(server, "list", {
    description: "Lists a folder of the workspace. With a glob, finds files at any depth.",
    input: z.object(scope),
    output: z.object({
      entries: z.array(z.object({ path: z.string(), kind: z.string(), bytes: z.number().optional() })),
      truncated: z.boolean(),
    }),
    annotations,
    run({ path, glob }) {
      const entries = [];
      let truncated = false;
      for (const { path: shown, absolute, kind } of find(dir, path, glob)) {
        truncated = entries.length === MAX_ENTRIES;
        if (truncated) break;
        entries.push({ path: shown, kind, ...(kind === "file" && { bytes: statSync(absolute).size }) });
      }
      const lines = entries.map((entry) => entry.path + (entry.kind === "folder" ? "/" : ""));
      return { output: { entries, truncated }, text: listing(lines, truncated) };
    },
  });
}

export function addSearch(server: McpServer, dir: string): void {
  addTool(server, "search", {
    description: "Finds the lines that hold some text, in any letter case, in the workspace's text files.",
    input: z.object({
      query: z.string().min(1).max(1000),
      ...scope,
      regex: z.boolean().default(false).describe("The query is a regular expression"),
    }),
    output: z.object({
      matches: z.array(z.object({ path: z.string(), line: z.number(), text: z.string() })),
      truncated: z.boolean(),
    }),
    annotations,
    async run({ query, path, glob = "**", regex }, { signal }) {
      const locate = locator(regex ? query : query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
      const found = [];
      for (const entry of find(dir, path, glob)) {
        const lines = linesOf(entry);
        for (const [index, at] of locate(lines).entries()) {
          if (at < 0 || found.length > MAX_MATCHES) continue;
          const text = lines[index]?.slice(Math.max(0, at - 150), at + 250).trim() ?? "";
          found.push({ path: entry.path, line: index + 1, text });
        }
        if (found.length > MAX_MATCHES) break;
        await breathe(undefined, { signal });
      }
      const output = { matches: found.slice(0, MAX_MATCHES), truncated: found.length > MAX_MATCHES };
      const lines = output.matches.map((match) => `${match.path}:${match.line}: ${match.text}`);
      return { output, text: listing(lines, output.truncated) };
    },
  });
}

/** A folder's own entries or, with a glob, the files at any depth that match it. A file stands for itself. */
export function* find(dir: string, path: string, glob: string | undefined): Generator<Entry> {
  const fence = new Fence(dir);
  const start = fence.readable(path);
  if (!existsSync(start)) throw new Error(`There is no file or folder ${path}.`);
  if (statSync(start).isFile()) return yield { path: fence.shown(start), absolute: start, kind: "file" };
  const fits = glob && picomatch(glob, { dot: true, nocase: true, basename: !glob.includes("/") });
  for (const entry of fence.walk(start, (name) => Boolean(glob) && !INSTALLED.test(name))) {
    if (entry.kind === "private" || (fits && entry.kind === "folder")) continue;
    if (!fits || fits(entry.path) || fits(relative(start, entry.absolute).replaceAll(sep, "/"))) yield entry;
  }
}

/** A search passes over whatever is not text. */
function linesOf({ absolute, path, kind }: Entry): string[] {
  try {
    return kind === "file" ? withoutBom(readText(absolute, path)).split(/\r?\n/) : [];
  } catch {
    return [];
  }
}

/** Where each line matches, or -1. Only a script's time-out can stop a pattern that backtracks without end. */
function locator(source: string): (lines: string[]) => number[] {
  const context = createContext({ pattern: new RegExp(source, "i") });
  const script = new Script("((sought) => lines.map((line) => line.search(sought)))(pattern)");
  return (lines) => {
    context.lines = lines;
    try {
      return script.runInContext(context, { timeout: 2000 });
    } catch (cause) {
      throw new Error("The pattern is too slow. Simplify it, or search for plain text.", { cause });
    }
  };
}

function listing(lines: string[], truncated: boolean): string {
  const more = truncated ? [`Only the first ${lines.length} are shown. Narrow the path or the glob.`] : [];
  return [...lines, ...more].join("\n") || "Nothing was found.";
}
