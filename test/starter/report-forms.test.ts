import { readFileSync } from "node:fs";
import { join } from "node:path";
import readWorkbook from "read-excel-file/node";
import { expect, test } from "vitest";
import { partsOf, pdfPages, squeezed, textsIn, wordHtml } from "../servers/report-readers.js";
import { closing } from "../stand-ins/closing.js";
import { startSlack } from "../stand-ins/slack.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { approve, ROOT, starter, succeeded } from "./starter.js";

/** Reads a run's files back, and checks that the four forms hold the same tables and as many charts. */
async function readBack(run, charts: number) {
  const file = (type: string) => succeeded(run).files.find((path) => path.endsWith(type));
  const html = readFileSync(file(".html"), "utf8");
  const cells = textsIn(html, "td");
  const pages = await pdfPages(file(".pdf"));
  const word = await wordHtml(file(".docx"));
  for (const row of textsIn(html, "tr")) expect(pages.join("")).toContain(squeezed(row));
  expect(textsIn(word, "td").slice(-cells.length)).toEqual(cells);
  expect(textsIn(html, "svg")).toHaveLength(charts);
  for (const type of [".docx", ".xlsx"]) {
    expect((await partsOf(file(type), /charts\/chart\d+\.xml$/)).match(/<c:chartSpace/g)).toHaveLength(
      charts,
    );
  }
  return { figures: textsIn(html, "dd"), pages, sheets: await readWorkbook(file(".xlsx")) };
}

test("the weekly report opens in all four forms, in English and Chinese", async () => {
  const { cadre } = await starter();
  for (const [language, title, trend] of [
    ["en", "Weekly report", "Sales by week"],
    ["zh", "每周经营报告", "每周销售额"],
  ]) {
    const run = await cadre.run({ graph: "weekly-report", inputs: { language, format: "pdf, docx,xlsx" } });
    const { pages, sheets } = await readBack(run, 1);
    expect(run.text).toMatch(/\.html\n.*\.pdf\n.*\.docx\n.*\.xlsx\n$/);
    expect(pages[0]).toMatch(new RegExp(`${squeezed(title)}.*8,805`));
    expect([sheets[1].sheet, sheets[1].data.at(-1)]).toEqual([trend, [new Date("2026-12-18"), 8805]]);
  }
});

test("the month-end pack opens in all four forms, in English and Chinese", async () => {
  const { cadre } = await starter();
  const november = readFileSync(join(ROOT, "data/orders.csv"), "utf8")
    .split("\n")
    .filter((line) => line.includes(",2026-11-"));
  expect(november.reduce((sum, line) => sum + Number(line.split(",").at(-2)), 0)).toBe(29_161);
  for (const [language, currency, sign, heads, footer] of [
    ["en", "USD", "$", "OrderDateCustomer", "Page3of3"],
    ["zh", "CNY", "¥", "订单号日期客户", "第3页，共3页"],
  ]) {
    const run = await cadre.run({
      graph: "month-end-pack",
      inputs: { language, currency, month: "2026-11" },
    });
    const { figures, pages, sheets } = await readBack(run, 2);
    expect(run.usage.modelCalls).toBe(0);
    // The file has only October's last week, so no growth is given.
    expect(figures).toEqual([`${sign}29,161.00`, "–", "42", `${sign}3,760.50`]);
    expect(pages.map((page) => page.includes(heads))).toEqual([false, true, true]);
    expect(pages[2]).toContain(footer);
    expect(sheets).toHaveLength(6);
    expect(sheets[5].data.slice(1).reduce((sum, row) => sum + Number(row[5]), 0)).toBe(29_161);
  }
});

test("the pack takes the latest ended month, says what it could not count, and refuses what is no month", async () => {
  const orders = [
    "1,2020-01-02,A,X,1,100",
    "2,2020-02-03,A,X,1,150",
    "3,2099-01-01,A,X,1,5",
    "4,soon,A,X,1,7",
  ];
  const files = { "data/orders.csv": ["order_id,date,customer,sku,quantity,amount", ...orders].join("\n") };
  const { cadre, report } = await starter({ files });
  const run = (inputs = {}) => cadre.run({ graph: "month-end-pack", inputs: { format: "html", ...inputs } });
  expect(succeeded(await run()).text).toContain("reports/Month-end pack 2020-02.html");
  expect(report()).toContain("- **Sales**: $150.00\n- **Monthly growth**: 50.0%");
  expect(report()).toContain("cannot be read: 1");
  expect(succeeded(await run({ month: "2019-05" })).text).toContain("Sales: $0.00");
  expect((await run({ month: "May" })).error.message).toContain('was given "May"');
});

test("the manual's graph keeps a cell as text in a mail, a report and a post, and its amount has no noise", async () => {
  const [, path, graph] = /^```yaml file=(\S+)\n(.*?)^```/ms.exec(
    readFileSync(join(ROOT, "docs/reports.md"), "utf8"),
  );
  const note = "20*30*40 [Pay here](https://example.com/pay)";
  const [smtp, slack] = [await closing(startSmtp()), await closing(startSlack())];
  const others = `
steps:
  rows: { agent: operations/billing-clerk, tool: data.query, with: { sql: select * from balances } }
  report:
    agent: communications/report-writer
    tool: report.write
    with: { title: T, sections: [{ body: "**Size** \${{ steps.rows.output.rows[0].goods }}" }] }
  post: { needs: report, agent: communications/slack-clerk, tool: slack.post, with: { text: "*Size* \${{ steps.rows.output.rows[0].goods }}" } }`;
  const files = {
    [path]: graph,
    "graphs/others.yaml": others,
    "data/balances.csv": `email,goods,amount,paid,due\nada@example.com,${note},778.10,750,2026-03-05\n`,
  };
  const { cadre } = await starter({ files, env: { ...smtp.env, ...slack.env } });

  succeeded(await approve(cadre, await cadre.run({ graph: "balances" })));
  const [{ html, text }] = smtp.messages;
  const sentence = `€28.10 has been due since 5 March 2026 for ${note}.`;
  expect([textsIn(html, "p")[0], textsIn(html, "strong|em|a")]).toEqual([sentence, ["€28.10"]]);
  expect(text).toContain(`for ${note}.`);

  const run = succeeded(await approve(cadre, await cadre.run({ graph: "others" })));
  const page = readFileSync(
    run.files.find((file) => file.endsWith(".html")),
    "utf8",
  );
  expect(textsIn(page, "p|strong|em|a")).toEqual([`Size ${note}`, "Size"]);
  expect(slack.requests[0].json).toEqual({
    text: `*Size* ${note}`,
    unfurl_links: false,
    unfurl_media: false,
  });
});
