import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { ServerNotification, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Indexed, Job } from "./indexer.js";
import { type Library, MODES } from "./library.js";

export const source = z.object({ file: z.string(), place: z.string() });
export const skippedFiles = z.array(z.object({ file: z.string(), reason: z.string() }));

export const searchInput = z.object({
  query: z.string().trim().min(1).max(2000).describe("A question, or a few words"),
  limit: z.number().int().min(1).max(50).default(5),
});

export const searchOutput = z.object({
  mode: z.enum(MODES).describe("The kind of search that was made"),
  notice: z.string().optional(),
  passages: z.array(source.extend({ heading: z.string(), text: z.string(), score: z.number() })),
  documents: z.number().describe("How many documents were searched"),
  skipped: skippedFiles.describe("Documents that could not be read; the index tool lists them all"),
  skippedCount: z.number(),
});

/** A folder full of pictures must not crowd the passages out of a model's context. */
export function summariseIndex({ documents, skipped }: Indexed) {
  return { documents, skipped: skipped.slice(0, 20), skippedCount: skipped.length };
}

interface IndexingTool<Input extends z.ZodObject, Output extends z.ZodObject> {
  description: string;
  input: Input;
  output: Output;
  /** Read-only by default: the index is a cache of the documents. */
  annotations?: ToolAnnotations;
  run(
    args: z.output<Input>,
    context: { library: Library; job: Job; indexed: Indexed },
  ): Promise<z.input<Output>>;
}

export type AddTool = ReturnType<typeof indexingTools>;

/**
 * Returns a function that registers tools which first bring the index up to date. They have no deadline of
 * their own, since a first indexing may take any time; they report progress and stop when cancelled.
 */
export function indexingTools(server: McpServer, open: () => Library) {
  return <Input extends z.ZodObject, Output extends z.ZodObject>(
    name: string,
    tool: IndexingTool<Input, Output>,
  ) => {
    const { description, input, output, annotations = { readOnlyHint: true, openWorldHint: false } } = tool;
    const config = { description, annotations, inputSchema: input.strict(), outputSchema: output };
    server.registerTool<z.ZodObject, z.ZodObject>(
      name,
      config,
      async (args, { signal, _meta, sendNotification }) => {
        const job = { signal, progress: progressSender(_meta?.progressToken, sendNotification) };
        const library = open();
        const indexed = await library.index(job);
        const result = await tool.run(args as z.output<Input>, { library, job, indexed });
        return { structuredContent: result, content: [{ type: "text", text: JSON.stringify(result) }] };
      },
    );
  };
}

const PROGRESS_INTERVAL_MS = 200;

function progressSender(
  progressToken: string | number | undefined,
  send: (notification: ServerNotification) => Promise<void>,
): Job["progress"] {
  if (progressToken === undefined) return undefined;
  // MCP's progress may only rise, so each activity counts on from the ones before it.
  let before = 0;
  let sentAt = 0;
  return (activity, done, total) => {
    if (done < total && Date.now() - sentAt < PROGRESS_INTERVAL_MS) return;
    sentAt = Date.now();
    const message = `${activity}: ${done} of ${total}`;
    const params = { progressToken, progress: before + done, total: before + total, message };
    // A client that has gone away cancels the call through its signal.
    send({ method: "notifications/progress", params }).catch(() => {});
    if (done === total) before += total;
  };
}
