import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, plan } from "../company.js";
import { LOW_STOCK } from "../http/office.js";
import { shows, withConsole } from "./browser.js";

let letClerkGo = () => {};
const clerkMayGo = new Promise<void>((resolve) => (letClerkGo = resolve));

const visit = withConsole({
  director: [
    plan([
      { id: "stock", agent: "operations", task: "Find what is low on stock." },
      { id: "tell", agent: "communications", task: "Write it up and mail it.", needs: ["stock"] },
    ]),
  ],
  operations: [plan([{ agent: "stock-clerk", task: "Query the products." }])],
  communications: [
    plan([
      { id: "write", agent: "writer", task: "Write the report." },
      { id: "send", agent: "mailer", task: "Mail the board.", needs: ["write"] },
    ]),
  ],
  "stock-clerk": [() => clerkMayGo.then(() => call("data.query", { sql: LOW_STOCK })), "Some are low."],
  writer: [
    call("report.write", { title: "Low stock", table: [{ product: "Webcam", stock: 0 }] }),
    "Written.",
  ],
  mailer: [call("mail.send", { to: "bord@example.com", subject: "Stock", body: "Hello,\nsee it." }), "Sent."],
});

test("a request is started and watched, its mail is edited and approved, and its report is opened", async () => {
  const { office, page, button, reaches } = await visit();
  await page.getByLabel("Request").fill("Mail the board a report on low stock.");
  await button("Start").click();
  await page.getByRole("link", { name: "Open the run" }).click();

  const row = (name: string) => page.locator(".timeline .row").filter({ hasText: name });
  await shows(row("stock-clerk"), "running");
  await shows(row("operations"), "running");
  expect(await row("data.query").count()).toBe(0);
  letClerkGo();
  await shows(row("data.query"), "succeeded");
  await reaches("waiting");
  expect(office.smtp.messages).toEqual([]);

  await page.getByRole("link", { name: /^Inbox/ }).click();
  await shows(page.getByRole("navigation", { name: "Pages" }).locator(".count"), "1");
  await shows(page.getByRole("heading", { level: 1 }), "Inbox");
  await button("Edit").click();
  await page.getByLabel("to", { exact: true }).fill("board@example.com");
  await button("Approve as edited").click();
  await page.getByText("Nothing waits for you").waitFor();
  await page.goBack();
  await reaches("succeeded");
  expect(office.smtp.messages).toMatchObject([
    { recipients: ["board@example.com"], subject: "Stock", text: expect.stringContaining("Hello,\nsee it.") },
  ]);

  await button(/\.html$/).click();
  const report = page.frameLocator("dialog iframe").frameLocator("iframe");
  await shows(report.getByRole("cell"), "Webcam");
  const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("Low stock");
  await button("Close").click();

  await row("data.query").getByRole("link").click();
  await page.reload();
  const step = page.getByRole("article", { name: "Step" });
  await shows(step, LOW_STOCK);
  await shows(step.getByRole("columnheader"), "reorder_level");

  await button("See the plan").click();
  await shows(page.getByRole("figure"), /operations.*Find what is low.*communications.*Write it up/);
});

test("a failed run opens on its cause, and can be run again", async () => {
  const { office, page, open, button } = await visit();
  const { id } = await office.reach({ graph: "broken" }, "failed");
  await open("runs?status=failed");
  await page.getByRole("link", { name: "broken" }).click();
  await shows(page.getByRole("alert"), "no such table: pallets");
  await shows(page.getByRole("article", { name: "Step" }), "select * from pallets");
  await button("Rerun").click();
  await button("Start the rerun").click();
  await page.getByRole("link", { name: "Rerun of an earlier run" }).waitFor();
  expect(await office.cadre.runs({ rerunOf: id })).toHaveLength(1);
  await page.getByRole("link", { name: "Rerun of an earlier run" }).click();
  await page.getByRole("link", { name: /^Rerun on / }).waitFor();
});

test("a run that met its limit is resumed with a higher one, and a waiting run is cancelled", async () => {
  const { office, page, open, button, reaches } = await visit();
  await open(`runs/${(await office.reach({ graph: "long", limits: { steps: 2 } }, "failed")).id}`);
  await button("Resume").click();
  await shows(page.getByRole("dialog"), "its limit on steps, which is 2");
  expect(await page.getByRole("dialog").getByLabel("Steps").inputValue()).toBe("4");
  expect(await page.locator("main").textContent()).not.toContain("--limit");
  await button("Resume the run").click();
  await shows(page.getByRole("article", { name: "Result" }), "one two three");
  await shows(page.locator(".timeline .row").first(), "succeeded");

  await open(`runs/${(await office.reach({ graph: "delivery" }, "waiting")).id}`);
  await button("Cancel").click();
  await button("Cancel the run").click();
  await reaches("cancelled");
  await shows(page.locator(".timeline .row", { hasText: "day" }), "interrupted");
  expect(await page.locator(".timeline").textContent()).not.toContain("waiting");
});
