import { expect, test } from "vitest";
import { shows, withConsole } from "./browser.js";

const names = Array.from({ length: 60 }, (_, index) => `customer${index + 1}`);
const visit = withConsole(
  {},
  {
    "graphs/many.yaml": `
description: Mails many.
steps:
  remind:
    forEach: [${names}]
    agent: communications/mailer
    tool: mail.send
    with: { to: "\${{ item }}@example.com", subject: Reminder, body: Please pay. }`,
  },
);

test("rows that are left out of a batch stay out, and an edited row goes with the batch, also after a reload", async () => {
  const { office, page, open, button, reaches } = await visit();
  const { id } = await office.reach({ graph: "many" }, "waiting");
  await open(`runs/${id}`);
  await page.getByLabel("Include call 3", { exact: true }).uncheck();
  await page.getByLabel("Find in the batch").fill("CUSTOMER59@");
  await page.getByLabel("1 found").uncheck();
  await page.getByLabel("Find in the batch").fill("");
  await button("Approve 58 of 60").waitFor();

  await page.getByText("customer1@example.com", { exact: true }).click();
  await button("Edit this mail").click();
  await page.getByLabel("to", { exact: true }).fill("edited@example.com");
  await button("Keep the edit").click();
  await button("Approve 58 of 60").waitFor();
  await page.reload();
  await shows(page.locator(".batch-rows summary"), "Edited edited@example.com");
  expect((await office.cadre.show(id)).decisions).toEqual([]);
  await button("Approve 58 of 60").click();
  await reaches("succeeded");

  const kept = names.filter((name) => !["customer1", "customer3", "customer59"].includes(name));
  expect(office.smtp.messages.flatMap((mail) => mail.recipients).sort()).toEqual(
    [...kept, "edited"].map((name) => `${name}@example.com`).sort(),
  );
  await shows(page.getByRole("article", { name: "Record" }), "Left out 2 calls of remind");
});

test("a question is answered and an unknown outcome is settled, on a phone", async () => {
  const { office, page, open, button } = await visit({ viewport: { width: 360, height: 720 } });
  const { id } = await office.reach({ graph: "delivery" }, "waiting");
  await open("inbox");
  await button("Friday").click();
  await shows(page.getByRole("article", { name: "Did this depot.book call go through?" }), "Friday");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  await button("It went through").click();
  const { effects } = await office.until(id, "succeeded");
  expect(effects).toMatchObject([{ tool: "depot.book", args: { day: "Friday" }, status: "done" }]);
});

test("a refused edit leaves the call waiting, and a rejection sends nothing", async () => {
  const { office, page, open, button, reaches } = await visit();
  const { id } = await office.reach({ graph: "weekly-stock", inputs: { to: "a@example.com" } }, "waiting");
  await open(`runs/${id}`);
  await button("Edit").click();
  await button("Edit as JSON").click();
  await page.getByLabel("arguments").fill('{ "to": 1 }');
  await button("Approve as edited").click();
  await shows(page.getByRole("alert"), "subject");
  await button("Back").click();
  await button("Reject").click();
  await page.getByLabel("Reason").fill("Not this week.");
  await button("Reject").click();
  await reaches("failed");
  await shows(page.getByRole("alert"), "Not this week.");
  expect(office.smtp.messages).toEqual([]);
});

test("a graph is started and its mail approved with the keyboard alone", async () => {
  const { office, page, button, reaches } = await visit();
  async function press(target: ReturnType<typeof button>) {
    await target.waitFor();
    for (let tabs = 0; !(await target.evaluate((element) => element.matches(":focus"))); tabs++) {
      expect(tabs, `Tab never reaches ${target}`).toBeLessThan(60);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  }
  await press(page.getByRole("link", { name: "Routines", exact: true }));
  await press(page.locator("a.strong", { hasText: "weekly-stock" }));
  await press(button("Run with other inputs"));
  await page.locator("dialog input:focus").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("Enter");
  await page.locator("dialog input:focus").waitFor();
  await page.keyboard.type("keys@example.com\n");
  await reaches("waiting");
  await press(button("Edit"));
  await page.locator(".pending input:focus").waitFor();
  await press(button("Approve as edited"));
  await reaches("succeeded");
  expect(office.smtp.messages).toMatchObject([
    { recipients: ["keys@example.com"], subject: "Stock (formal)" },
  ]);
});
