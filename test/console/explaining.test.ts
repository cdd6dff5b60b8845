import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { shows, withConsole } from "./browser.js";

const visit = withConsole(
  { director: ["Dear Zoë, the figures are in."] },
  {
    "graphs/greet.yaml": "steps: { write: { prompt: Greet the auditor. } }",
    "graphs/list.yaml": `
steps:
  each:
    forEach: [1, 2, 3, 4, 5, 6, 7, 8]
    concurrency: 1
    steps: { stop: { if: item == 3, wait: 1h } }`,
    "graphs/report.yaml": `
inputs: { text: { type: string } }
steps:
  write: { agent: communications/writer, tool: report.write, with: { title: Figures, body: "\${{ inputs.text }}" } }`,
  },
);

test("runs are found by words and days, and their rows show their inputs", async () => {
  const { office, page, open } = await visit();
  for (const text of ["Müller's invoices", "Stock"])
    await office.reach({ graph: "echo", inputs: { text } }, "succeeded");
  await open("runs");
  const rows = page.locator(".runs tbody tr");
  await shows(rows, "text: Stock");
  await page.getByLabel("Search runs").fill("invoice muller");
  await page.waitForURL(/q=invoice/);
  await page.reload();
  await shows(rows, "text: Müller's invoices");
  expect([await rows.count(), await page.getByLabel("Search runs").inputValue()]).toEqual([
    1,
    "invoice muller",
  ]);
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await page.getByText("No run fits").waitFor();
});

test("a model call shows its prompt and its reply, and is counted by agent and by routine", async () => {
  const { office, page, open } = await visit();
  await open(`runs/${(await office.reach({ graph: "greet" }, "succeeded")).id}`);
  await page
    .locator(".timeline")
    .getByRole("link", { name: /^write\s*prompt/ })
    .click();
  await shows(
    page.getByRole("article", { name: "Step" }),
    /Reply.*Dear Zoë.*Prompt.*house style.*Greet the auditor/s,
  );
  await open("costs");
  await shows(page.getByRole("article", { name: "Today" }), "1 model call");
  await shows(page.getByRole("table", { name: "By agent" }), "director");
  await page.getByRole("table", { name: "By routine" }).getByRole("link", { name: "greet" }).click();
  await shows(page.locator(".runs tbody tr"), "greet");
});

test("a cancelled list says how far it came, and a rerun shows the steps that it kept", async () => {
  const { office, page, open } = await visit();
  const { id } = await office.reach({ graph: "list" }, "waiting");
  await office.cadre.cancel(id);
  await open(`runs/${id}`);
  await shows(page.locator(".timeline .row"), /interrupted.*each.*3 of 8 started/);

  const first = await office.reach({ graph: "long" }, "succeeded");
  await open(`runs/${(await office.cadre.rerun(first.id, { from: "c" })).id}`);
  await page.getByRole("link", { name: /^b\s*kept/ }).click();
  await shows(page.getByRole("article", { name: "Step" }), "one two");
  await page.getByRole("link", { name: "See it in the earlier run." }).click();
  await page.waitForURL(new RegExp(`${first.id}\\?step=b`));
});

test("a run opens its own file, or says that it is gone", async () => {
  const { office, page, open, button } = await visit();
  const first = await office.reach({ graph: "report", inputs: { text: "The first." } }, "succeeded");
  rmSync(`${office.dir}/reports`, { recursive: true });
  await open(`runs/${first.id}`);
  await button(/\.md$/).click();
  await shows(page.getByRole("dialog"), "has been moved or deleted");
  const second = await office.reach({ graph: "report", inputs: { text: "The second." } }, "succeeded");
  expect(second.files).toEqual(first.files);
  await page.reload();
  await button(/\.md$/).click();
  await shows(page.getByRole("dialog"), "The first.");
});

test("pressing again after a lost reply starts no second run", async () => {
  const { office, page, open, button } = await visit();
  const { id } = await office.reach({ graph: "broken" }, "failed");
  await open(`runs/${id}`);
  await page.route("**/rerun", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button("Rerun").click();
  await button("Start the rerun").click();
  await shows(page.getByRole("dialog").getByRole("alert"), "does not answer");
  await button("Start the rerun").click();
  await page.getByRole("link", { name: "Rerun of an earlier run" }).waitFor();
  expect(await office.cadre.runs({ rerunOf: id })).toHaveLength(1);
});
