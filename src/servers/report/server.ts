import { resolve } from "node:path";
import { z } from "zod";
import { counted } from "../remote/markdown.js";
import { addTool, type CreateServer, newServer } from "../server.js";
import { reportInput, toReport } from "./document.js";
import { reportMarkdown } from "./markdown.js";
import { dateOf, shelve } from "./shelf.js";
import { toCsv, toXlsx } from "./spreadsheet.js";
import { tableInput, toTable } from "./table.js";

const annotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

export const createServer: CreateServer = (workspace) => {
  const { dir } = workspace;
  const server = newServer("report");

  addTool(server, "write", {
    description:
      "Writes a dated report into reports/, as Markdown and as one HTML page. Give a title and a Markdown body; a table, a chart and further sections are optional. Returns the paths of both files.",
    input: reportInput,
    output: z.object({ markdown: z.string(), html: z.string() }),
    annotations,
    async run(input, { effectKey }) {
      const { reportHtml } = await import("./page.js");
      const report = toReport(input, dateOf(dir, effectKey));
      const contents = { md: Buffer.from(reportMarkdown(report)), html: Buffer.from(reportHtml(report)) };
      const stem = shelve(
        workspace,
        input.name?.replace(/\.(md|html)$/i, "") || input.title,
        report.date,
        contents,
      );
      const output = { markdown: `${stem}.md`, html: `${stem}.html` };
      return {
        output,
        text: `Wrote ${output.html} and ${output.markdown}.`,
        files: [resolve(dir, output.html), resolve(dir, output.markdown)],
      };
    },
  });

  addTool(server, "export", {
    description: "Saves a table as a dated CSV or XLSX file in reports/, and returns its path.",
    input: z.object({
      name: z.string().min(1).max(300).describe("For the file name"),
      table: tableInput,
      format: z.enum(["csv", "xlsx"]).optional().describe("csv by default"),
    }),
    output: z.object({ path: z.string(), rowCount: z.number() }),
    annotations,
    async run({ name, format = /\.xlsx$/i.test(name) ? "xlsx" : "csv", ...input }, { effectKey }) {
      const table = toTable(input.table);
      const rowCount = table.rows.length;
      if (table.truncated) {
        throw new Error(
          `The table is only the first ${rowCount} rows of its query, and the file would look complete. Narrow the query, or export it in parts with LIMIT and OFFSET.`,
        );
      }
      const contents = { [format]: await (format === "csv" ? toCsv : toXlsx)(table) };
      const path = `${shelve(workspace, name.replace(/\.(csv|xlsx)$/i, ""), dateOf(dir, effectKey), contents)}.${format}`;
      return {
        output: { path, rowCount },
        text: `Wrote ${counted(rowCount, "row")} to ${path}.`,
        files: [resolve(dir, path)],
      };
    },
  });

  return server;
};
