import { resolve } from "node:path";
import { z } from "zod";
import { counted } from "../remote/markdown.js";
import { addTool, type CreateServer, newServer } from "../server.js";
import { checkFormats, formatsInput } from "./columns.js";
import { type Report, reportInput, toReport } from "./document.js";
import { reportMarkdown } from "./markdown.js";
import { chosenName, datedName, dateOf, shelve } from "./shelf.js";
import { tableInput, toTable } from "./table.js";

const annotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

const form = z.enum(["html", "pdf", "docx", "xlsx"]);
const file = z.string().optional().describe("An exact file name, with no date added");
const path = z.string().optional();

/** The report's files by extension. Each library is loaded only when its form is asked for. */
async function render(report: Report, forms: (string | undefined)[]) {
  const { reportHtml } = await import("./page.js");
  const contents: Record<string, Buffer> = {
    md: Buffer.from(reportMarkdown(report)),
    html: Buffer.from(reportHtml(report)),
  };
  const pdf = forms.includes("pdf") ? await (await import("./pdf.js")).toPdf(report) : undefined;
  if (pdf) contents.pdf = pdf.bytes;
  if (forms.includes("docx")) contents.docx = await (await import("./word.js")).toDocx(report);
  if (forms.includes("xlsx")) contents.xlsx = await (await import("./workbook.js")).reportWorkbook(report);
  const missing = pdf?.missing.slice(0, 20).join(" ");
  const warnings = missing
    ? [
        `The PDF's fonts lack these characters, so it shows their code points: ${missing}. The other forms have them.`,
      ]
    : [];
  return { contents, warnings };
}

export const createServer: CreateServer = (workspace) => {
  const { dir } = workspace;
  const server = newServer("report");

  addTool(server, "write", {
    description:
      "Writes a dated report into reports/, as Markdown and HTML, and in any further format. Give a title and a Markdown body; the rest is optional. Returns the files' paths.",
    input: reportInput.extend({ format: z.union([form, z.array(form)]).optional(), file }),
    output: z.object({
      markdown: z.string(),
      html: z.string(),
      pdf: path,
      docx: path,
      xlsx: path,
    }),
    annotations,
    timeoutMs: 120_000,
    async run(input, { effectKey }) {
      const chosen = input.file ? chosenName(input.file, ["md", ...form.options]) : undefined;
      const report = toReport(input, dateOf(dir, effectKey));
      const { contents, warnings } = await render(report, [input.format, chosen?.type].flat());
      const name =
        chosen?.name ?? datedName(input.name?.replace(/\.(md|html)$/i, "") || input.title, report.date);
      const stem = shelve(workspace, name, contents);
      const further = Object.keys(contents)
        .slice(2)
        .map((type) => [type, `${stem}.${type}`] as const);
      const paths = [...further.map(([, path]) => path), `${stem}.html`, `${stem}.md`];
      return {
        output: {
          markdown: `${stem}.md`,
          html: `${stem}.html`,
          ...Object.fromEntries(further),
        },
        text: [`Wrote ${new Intl.ListFormat("en-GB").format(paths)}.`, ...warnings].join(" "),
        warnings,
        files: paths.map((path) => resolve(dir, path)),
      };
    },
  });

  addTool(server, "export", {
    description: "Saves a table as a dated CSV or XLSX file in reports/, and returns its path.",
    input: z.object({
      name: z.string().min(1).max(300).describe("For the file name"),
      table: tableInput,
      format: z.enum(["csv", "xlsx"]).optional().describe("csv by default"),
      file,
      ...formatsInput,
    }),
    output: z.object({ path: z.string(), rowCount: z.number() }),
    annotations,
    async run(input, { effectKey }) {
      const chosen = input.file ? chosenName(input.file, ["csv", "xlsx"]) : undefined;
      const format = input.format ?? chosen?.type ?? (/\.xlsx$/i.test(input.name) ? "xlsx" : "csv");
      const table = toTable(input.table);
      const rowCount = table.rows.length;
      if (table.truncated) {
        throw new Error(
          `The table is only the first ${rowCount} rows of its query, and the file would look complete. Narrow the query, or export it in parts with LIMIT and OFFSET.`,
        );
      }
      checkFormats(input, [table]);
      const bytes =
        format === "csv"
          ? (await import("./csv.js")).toCsv(table)
          : await (await import("./workbook.js")).tableWorkbook(table, input);
      const name =
        chosen?.name ?? datedName(input.name.replace(/\.(csv|xlsx)$/i, ""), dateOf(dir, effectKey));
      const path = `${shelve(workspace, name, { [format]: bytes })}.${format}`;
      return {
        output: { path, rowCount },
        text: `Wrote ${counted(rowCount, "row")} to ${path}.`,
        files: [resolve(dir, path)],
      };
    },
  });

  return server;
};
