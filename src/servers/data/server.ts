import { z } from "zod";
import { localeTag } from "../formats.js";
import { markdownTable, markdownText } from "../markdown-table.js";
import { addTool, type CreateServer, newServer } from "../server.js";
import { outline } from "./outline.js";
import { type Answer, type Schema, signature, spelled } from "./query.js";
import { Workers } from "./workers.js";

const annotations = { readOnlyHint: true, openWorldHint: false };
// Time to load a large file. The query itself has a shorter limit.
const timeoutMs = 300_000;

const param = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const queryInput = z.object({
  sql: z.string().min(1).max(100_000).describe("One SELECT statement"),
  params: z
    .union([z.array(param), z.record(z.string(), param)])
    .optional()
    .describe("A list of values for ? or $1, or an object for :name"),
  source: z
    .enum(["files", "postgres"])
    .optional()
    .describe("Needed only to read files when PostgreSQL is set up"),
});
const queryOutput = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.record(z.string(), z.unknown())),
  rowCount: z.number(),
  truncated: z.boolean(),
  notes: z.array(z.string()),
});
const schemaOutput = z.object({
  tables: z.array(
    z.object({
      name: z.string(),
      source: z.string(),
      file: z.string().optional(),
      rowCount: z.number().optional(),
      columns: z.array(
        z.object({
          name: z.string(),
          type: z.string(),
          values: z.array(z.unknown()).optional(),
          allValues: z.boolean().optional(),
        }),
      ),
    }),
  ),
  notes: z.array(z.string()),
});

export const createServer: CreateServer = async ({ dir, env }) => {
  const server = newServer("data");
  const folder = { dir, locale: env.DATA_LOCALE ? localeTag(env.DATA_LOCALE) : undefined };
  if (env.DATA_LOCALE && !folder.locale)
    throw new Error(
      `DATA_LOCALE is "${env.DATA_LOCALE}", which is not a locale. Write one such as en-US or de-DE.`,
    );
  const url = env.DATA_DATABASE_URL;
  const workers = new Workers();
  server.server.onclose = () => workers.close();
  if (!url) workers.warmUp();

  const tables = url ? "" : await outline(folder);

  addTool(server, "query", {
    description: `Runs one read-only SQL query (${url ? "PostgreSQL" : "SQLite"} dialect) on the business data. ${tables ? `Dates are YYYY-MM-DD text. Tables: ${tables}.` : "The schema tool lists the tables."}`,
    input: queryInput,
    output: queryOutput,
    annotations,
    timeoutMs,
    async run({ source = url ? "postgres" : "files", ...query }, { signal }) {
      if (source === "files") return answerReply(await workers.run<Answer>({ folder, query }, signal));
      if (!url)
        throw new Error(
          "PostgreSQL is not set up. Set DATA_DATABASE_URL, or leave source out to query data/.",
        );
      return answerReply(await (await import("./postgres.js")).queryPostgres(url, query, signal));
    },
  });

  addTool(server, "schema", {
    description: "Lists the tables that can be queried, with their columns, types and a few values.",
    input: z.object({}),
    output: schemaOutput,
    annotations,
    timeoutMs,
    async run(_, { signal }) {
      const remote = url ? await (await import("./postgres.js")).describePostgres(url, signal) : undefined;
      const local = await workers.run<Schema>({ folder }, signal);
      const tables = [
        ...(remote?.tables ?? []).map((table) => ({ ...table, source: "postgres" })),
        ...local.tables.map((table) => ({ ...table, source: "files" })),
      ];
      const lines = tables.map(({ name, columns, source }) => {
        const [names, types] = [columns.map((column) => column.name), columns.map((column) => column.type)];
        const samples = columns.flatMap(({ name, values = [], allValues }) =>
          values.length > 0
            ? `  ${spelled(name)}: ${values.map(literal).join(", ")}${allValues ? "" : ", …"}`
            : [],
        );
        return [`${signature(name, names, types)}${url ? ` source: ${source}` : ""}`, ...samples].join("\n");
      });
      const text =
        [...lines, ...local.notes].join("\n") ||
        "There are no tables. Put CSV, XLSX or SQLite files in data/.";
      return { output: { tables, notes: local.notes }, text };
    },
  });

  return server;
};

/** A value as a query would write it, on one line. */
function literal(value: unknown): string {
  return typeof value === "string"
    ? `'${value.replaceAll("'", "''").replace(/[\r\n]+/g, " ")}'`
    : String(value);
}

function answerReply({ columns, rows, truncated, notes, warnings, hints = [] }: Answer) {
  const remarks = [...hints, ...notes].map(markdownText);
  if (rows.length === 0 && !truncated) remarks.unshift("No rows.");
  if (truncated)
    remarks.unshift(
      `Only the first ${rows.length} rows are shown. Aggregate, or page with LIMIT and OFFSET.`,
    );
  return {
    output: { columns, rows, rowCount: rows.length, truncated, notes },
    text: [markdownTable(columns, rows), ...remarks].join("\n\n"),
    warnings,
  };
}
