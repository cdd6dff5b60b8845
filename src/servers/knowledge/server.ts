import { z } from "zod";
import { type CreateServer, newServer } from "../server.js";
import { FOLDER } from "./folder.js";
import { addGraphTools } from "./graph/tools.js";
import { Library, MODES } from "./library.js";
import { indexingTools, searchInput, searchOutput, skippedFiles, summariseIndex } from "./tools.js";

export const createServer: CreateServer = (workspace) => {
  const server = newServer("knowledge");
  // Opened on first use: listing the tools touches no file, and a wrong setting fails a call, not the start.
  let library: Library | undefined;
  server.server.onclose = () => library?.db.close();
  const add = indexingTools(server, () => {
    library ??= new Library(workspace);
    return library;
  });

  add("search", {
    description:
      `Finds the passages of the organisation's documents (${FOLDER}/) that best answer a query, ` +
      "each with the file and place to cite. New and changed documents are indexed first.",
    input: searchInput.extend({ mode: z.enum(MODES).default("fused") }),
    output: searchOutput,
    run: async (args, { library, job, indexed }) => ({
      ...(await library.search(args, job)),
      ...summariseIndex(indexed),
    }),
  });

  add("index", {
    description: "Brings the full-text index up to date, and lists every document that was skipped and why.",
    input: z.object({}),
    output: z.object({
      documents: z.number(),
      passages: z.number(),
      read: z.number().describe("Documents that were new or changed"),
      removed: z.number(),
      skipped: skippedFiles,
    }),
    run: async (_args, { indexed }) => indexed,
  });

  addGraphTools(add);
  return server;
};
