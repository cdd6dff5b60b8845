import { stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { CadreError, messageOf } from "../../core/errors.js";
import { asText, isObject, type Json, shorten } from "../../core/json.js";
import type { ToolResult } from "../../core/tool.js";
import { runFolder } from "../../journal/versions.js";
import { faultOf, relaysFault, saysUnknown } from "../doubt.js";
import { save } from "../save.js";
import { type Call, MAX_RESULT_BYTES, TOO_LARGE, unusable } from "../source.js";

/** No run can have this id, so the next `prune` removes the files of calls made outside a run. */
const NO_RUN = "_none";
const MOST_WARNINGS = 20;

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
  if (result.isError) throw failure(name, result, call);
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
  const shortfall = shorten(asText(result._meta?.["cadre/shortfall"]), 2000);
  const remarks = { ...warningsIn(result), ...(shortfall && { shortfall }) };
  return { output: structured === undefined ? text : structured, text, files, ...remarks };
}

function warningsIn({ _meta }: CallToolResult): Pick<ToolResult, "warnings"> {
  const given = _meta?.["cadre/warnings"];
  const warnings = (Array.isArray(given) ? given : []).filter(
    (each) => typeof each === "string" && each.trim(),
  );
  return warnings.length > 0
    ? { warnings: warnings.slice(0, MOST_WARNINGS).map((each) => shorten(each, 2000)) }
    : {};
}

/** Python servers wrap a value that is not an object. */
function unwrap(content: Json | undefined): Json | undefined {
  return isObject(content) && "result" in content && Object.keys(content).length === 1
    ? content.result
    : content;
}

function failure(
  name: string,
  { content, structuredContent, _meta }: CallToolResult,
  call: Call,
): CadreError {
  const said = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  const text = shorten(said || asText(structuredContent) || "it gave no reason.", 2000);
  if (saysUnknown(_meta)) {
    return new CadreError("connection_lost", `${name} may or may not have taken effect: ${text}`, {
      transient: true,
    });
  }
  if (relaysFault(text)) return faultOf(name, text, call.readOnly);
  const wait = _meta?.["cadre/retryAfterMs"];
  // A read may have named a place that will never answer, and its caller can do without it. A write is waited for.
  const outage = call.readOnly ? undefined : ("silent" as const);
  const details =
    typeof wait === "number" && wait >= 0 ? { transient: true, retryAfterMs: wait, outage } : {};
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
