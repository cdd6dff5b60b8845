import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
  type ServerNotification,
  type ServerRequest,
} from "@modelcontextprotocol/sdk/types.js";
import { getMimeType, mimes } from "hono/utils/mime";
import type { Cadre } from "../api.js";
import type { Run } from "../core/run.js";
import { ownRun } from "./calls.js";

/** Throws unless the caller may look at runs and graphs. */
export type Admit = (extra: RequestHandlerExtra<ServerRequest, ServerNotification>) => Promise<void>;

const NOT_FOUND = -32_002;
const LARGEST_MB = 32;
const MOST_RUNS = 50;
const OFFICE = "application/vnd.openxmlformats-officedocument";
const TYPES = {
  ...mimes,
  md: "text/markdown",
  docx: `${OFFICE}.wordprocessingml.document`,
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
  pptx: `${OFFICE}.presentationml.presentation`,
};

const typeOf = (file: string) => getMimeType(file, TYPES)?.split(";")[0];

/** The place in the run's `files` tells two files of one name apart. */
export const resourcesOf = ({ id, files }: Pick<Run, "id" | "files">) =>
  files.map((file, index) => ({
    uri: `cadre://runs/${id}/files/${index}/${encodeURIComponent(basename(file))}`,
    name: basename(file),
    mimeType: typeOf(file),
  }));

async function read(cadre: Cadre, uri: string) {
  const [, id = ""] = /^cadre:\/\/runs\/([^/]+)\//.exec(uri) ?? [];
  const run = await Promise.resolve()
    .then(() => cadre.show(ownRun(id)))
    .catch(() => undefined);
  const file = run?.files[resourcesOf(run).findIndex((resource) => resource.uri === uri)];
  const found = await stat(file ?? "").catch(() => undefined);
  if (!file || !found?.isFile())
    throw new McpError(NOT_FOUND, `No run that was started here has the file ${uri}.`);
  if (found.size > LARGEST_MB * 2 ** 20)
    throw new McpError(
      ErrorCode.InvalidParams,
      `It is larger than ${LARGEST_MB} MB. Get it from Cadre's console.`,
    );
  const [bytes, mimeType] = [await readFile(file), typeOf(file)];
  const isText = !/^(image|audio|video)\/|pdf$/.test(mimeType ?? "") && isUtf8(bytes) && !bytes.includes(0);
  return { uri, mimeType, ...(isText ? { text: bytes.toString() } : { blob: bytes.toString("base64") }) };
}

/**
 * Runs' files as resources. A run's id is what lets a client reach it, so the list holds only the runs that this
 * client has been told of. Returns the function that adds one.
 */
export function offerResources(server: Server, cadre: Cadre, admit: Admit): (run: Run) => Run {
  let known: string[] = [];
  server.setRequestHandler(ListResourcesRequestSchema, async (_request, extra) => {
    await admit(extra);
    // A run may have been pruned since.
    const lists = known.map((id) => cadre.show(id).then(resourcesOf, () => []));
    return { resources: (await Promise.all(lists)).flat() };
  });
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: [
      {
        name: "file",
        uriTemplate: "cadre://runs/{id}/files/{index}/{name}",
        description: "A file that a run made. An answer lists these addresses under `resources`.",
      },
    ],
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params }, extra) => {
    await admit(extra);
    return { contents: [await read(cadre, params.uri)] };
  });
  return (run) => {
    known = [...new Set([run.id, ...known])].slice(0, MOST_RUNS);
    // A client that has gone needs no news.
    if (run.files.length > 0) server.sendResourceListChanged().catch(() => {});
    return run;
  };
}
