import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { listen } from "../../src/http/server.js";
import { openCadre } from "../../src/index.js";
import { type Script, scriptedModel } from "../../src/testing.js";
import { startSmtp } from "../stand-ins/smtp.js";

const agent = (name: string, description: string, fields: string) => ({
  [`agents/${name}.md`]: `---\nname: ${name}\ndescription: ${description}\n${fields}\n---\nOur private house style.\n`,
});

export const LOW_STOCK =
  "select sku, name, stock, reorder_level from products where stock < reorder_level order by stock";

const FILES = {
  ...agent("director", "Gives each job to the right team.", "team: [operations, communications]"),
  ...agent("operations", "Knows stock, orders and suppliers.", "team: [stock-clerk, courier]"),
  ...agent("communications", "Writes reports and mail.", "team: [writer, mailer]"),
  ...agent("stock-clerk", "Looks up stock.", "tools: [data.query]"),
  ...agent("courier", "Books deliveries.", 'tools: ["depot.*"]'),
  ...agent("writer", "Writes reports.", "tools: [report.write]"),
  ...agent("mailer", "Sends mail.", "tools: [mail.send]\nmemory: organisation"),
  "cadre.yaml": `
permissions: { allow: [report.write, "depot.*"] }
tools: { depot.book: { timeout: 50ms } }`,
  "graphs/echo.yaml": `
description: Gives its text back.
inputs: { text: { type: string, default: Hello } }
steps:
  say: { template: "\${{ inputs.text }}" }`,
  "graphs/weekly-stock.yaml": `
description: Writes the stock report and mails it.
on: { schedule: [{ cron: "0 8 1 1 *", timezone: Pacific/Auckland, inputs: { to: board@example.com } }] }
inputs:
  to: { type: string, description: Who gets the report. }
  rows: { type: integer, default: 10 }
  tone: { type: string, enum: [plain, formal], default: formal }
steps:
  stock:
    agent: operations/stock-clerk
    tool: data.query
    with: { sql: "${LOW_STOCK} limit \${{ inputs.rows }}" }
  report:
    agent: communications/writer
    tool: report.write
    with: { title: Low stock, table: "\${{ steps.stock.output }}" }
  send:
    agent: communications/mailer
    needs: [report]
    tool: mail.send
    with: { to: "\${{ inputs.to }}", subject: "Stock (\${{ inputs.tone }})", body: "\${{ steps.stock.text }}" }`,
  "graphs/reminders.yaml": `
description: Reminds each customer of an overdue invoice.
steps:
  remind:
    forEach: [ada, bo, cy]
    agent: communications/mailer
    tool: mail.send
    with: { to: "\${{ item }}@example.com", subject: Your invoice is overdue, body: Please pay it this week. }`,
  "graphs/delivery.yaml": `
description: Asks for a day and books a van.
steps:
  day: { ask: Which day suits the warehouse?, choices: [Monday, Friday] }
  book: { agent: operations/courier, tool: depot.book, with: { day: "\${{ steps.day.output }}" } }`,
  "graphs/broken.yaml": `
description: Reads a table that is not there.
steps:
  read: { agent: operations/stock-clerk, tool: data.query, with: { sql: select * from pallets } }`,
  "graphs/long.yaml": `
description: Three steps in a row.
steps:
  a: { template: one }
  b: { template: "\${{ steps.a.output }} two" }
  c: { template: "\${{ steps.b.output }} three" }`,
};

/** A small company behind a listening server, with a real mail server and the bundled tool servers. */
export async function openOffice(script: Script = {}, files: Record<string, string> = {}) {
  const root = mkdtempSync(join(tmpdir(), "cadre-office-"));
  const dir = join(root, "company");
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  for (const [path, text] of Object.entries({ ...FILES, ...files })) write(path, text);
  cpSync(new URL("../../data/products.csv", import.meta.url), join(dir, "data/products.csv"));
  const smtp = await startSmtp();
  const cadre = await openCadre({
    dir,
    env: { PATH: process.env.PATH, ...smtp.env },
    models: { default: scriptedModel(script) },
    tools: [{ name: "depot.book", description: "Never answers.", run: () => new Promise(() => {}) }],
  });
  const service = await cadre.serve();
  const problems: string[] = [];
  const server = await listen(cadre, service, {
    port: 0,
    allowedHosts: ["cadre.example.com"],
    onProblem: (message) => problems.push(message),
  });
  const ask = (path: string, init: RequestInit = {}) =>
    fetch(server.url + path, {
      ...init,
      headers: { Authorization: `Bearer ${server.token}`, ...init.headers },
    });
  async function call(path: string, body?: unknown, method = body ? "POST" : "GET") {
    const response = await ask(path, { method, body: JSON.stringify(body) });
    return { status: response.status, body: (await response.json()) as any };
  }
  async function until(id: string, status: string) {
    const poll = { timeout: 90_000, interval: 50 };
    await expect.poll(() => cadre.show(id), poll).toMatchObject({ status });
    return (await call(`/api/runs/${encodeURIComponent(id)}`)).body;
  }
  return {
    ...{ dir, write, smtp, cadre, service, server, problems, ask, call, until },
    /** Starts a job over HTTP, and gives its run once it has that status. */
    reach: async (job: object, status: string) => until((await call("/api/runs", job)).body.id, status),
    async close() {
      await server.close();
      await service.stop();
      await cadre.close();
      await smtp.close();
      rmSync(root, { recursive: true });
    },
  };
}

export type Office = Awaited<ReturnType<typeof openOffice>>;
