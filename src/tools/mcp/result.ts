import { createHash } from "node:crypto";
import { mkdir, stat, writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { CadreError, messageOf } from "../../core/errors.js";
import { asText, isObject, type Json, shorten } from "../../core/json.js";
import type { ToolResult } from "../../core/tool.js";
import { runFolder } from "../../journal/files.js";
import { type Call, MAX_RESULT_BYTES, TOO_LARGE, unusable } from "../source.js";

/** No run can have this id, so the next `prune` removes the files of calls made outside a run. */
const NO_RUN = "_none";

interface Origin {
  dir: string;
  /** The server runs on this machine, so its file links mean our files. */
  local: boolean;
}

interface Part {
  text?: string;
  file?: string;
}

/** Turns a server's answer into a result, or throws if it says that the tool failed. */
export async function readResult(
  name: string,
  result: CallToolResult,
  call: Call,
  origin: Origin,
): Promise<ToolResult> {
  if (result.isError) throw failure(name, result);
  const folder = runFolder(origin.dir, call.runId ?? NO_RUN);
  const reading = result.content.map((block) => readBlock(block, folder, origin.local));
  const parts = await Promise.all(reading).catch((cause) => {
    throw unusable(name, `its files could not be saved (${messageOf(cause)})`, call, cause);
  });
  const files = [...new Set(parts.flatMap((part) => part.file ?? []))];
  const lines = parts.flatMap((part) => part.text ?? []);
  const structured = unwrap(result.structuredContent as Json | undefined);
  const text = lines.length > 0 ? lines.join("\n") : asText(structured ?? files.join("\n"));
  if (text.length > MAX_RESULT_BYTES) throw unusable(name, TOO_LARGE, call);
  return { output: structured === undefined ? text : structured, text, files };
}

/** Python servers wrap a value that is not an object. */
function unwrap(content: Json | undefined): Json | undefined {
  return isObject(content) && "result" in content && Object.keys(content).length === 1
    ? content.result
    : content;
}

function failure(name: string, { content, structuredContent, _meta }: CallToolResult): CadreError {
  const said = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  const text = shorten(said || asText(structuredContent) || "it gave no reason.", 2000);
  if (_meta?.["cadre/outcome"] === "unknown") {
    return new CadreError("connection_lost", `${name} may or may not have taken effect: ${text}`, {
      transient: true,
    });
  }
  const wait = _meta?.["cadre/retryAfterMs"];
  const details = typeof wait === "number" && wait >= 0 ? { transient: true, retryAfterMs: wait } : {};
  return new CadreError("tool_failed", `${name} failed: ${text}`, details);
}

async function readBlock(block: ContentBlock, folder: string, local: boolean): Promise<Part> {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
    case "audio":
      return save(folder, block.data, block.mimeType);
    case "resource": {
      const { resource } = block;
      return "text" in resource
        ? { text: resource.text }
        : save(folder, resource.blob, resource.mimeType, resource.uri);
    }
    case "resource_link": {
      const file = local ? await fileAt(block.uri).catch(() => undefined) : undefined;
      return file
        ? { file }
        : { text: `[${block.name}](${block.uri})${block.description ? ` ${block.description}` : ""}` };
    }
  }
}

async function fileAt(uri: string): Promise<string | undefined> {
  const path = fileURLToPath(uri);
  return (await stat(path)).isFile() ? path : undefined;
}

/** Named by its content, so that nothing a server sends chooses the path, and a repeat adds no file. */
async function save(
  folder: string,
  base64: string,
  mimeType = "application/octet-stream",
  uri = "",
): Promise<Part> {
  const bytes = Buffer.from(base64, "base64");
  const fromType = /^\w+\/(?:x-)?([a-z0-9]{2,4})(?:$|[+;])/.exec(
    mimeType.replace("audio/mpeg", "audio/mp3"),
  )?.[1];
  const extension = /^\.([a-z0-9]{2,5})$/i.exec(extname(uri))?.[1] ?? fromType ?? "bin";
  const file = resolve(
    folder,
    `${createHash("sha256").update(bytes).digest("hex").slice(0, 24)}.${extension}`,
  );
  await mkdir(folder, { recursive: true });
  await writeFile(file, bytes);
  return { file, text: `[${mimeType}, ${bytes.length} bytes, saved as ${file}]` };
}
