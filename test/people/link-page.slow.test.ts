import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { call } from "../company.js";
import { CHROMIUM, launch } from "../console/chromium.js";
import { firm, send } from "./firm.js";

let browser: Browser;
beforeAll(async () => {
  if (existsSync(CHROMIUM)) browser = await launch();
});
beforeEach(({ skip }) =>
  skip(!browser, `There is no ${CHROMIUM}. Install Chromium, or set CADRE_TEST_CHROMIUM.`),
);
afterAll(() => browser?.close());

async function phone(javaScriptEnabled = false) {
  const viewport = { width: 375, height: 667 };
  const context = await browser.newContext({ viewport, isMobile: true, hasTouch: true, javaScriptEnabled });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const heading = (name: string) => page.getByRole("heading", { name }).waitFor();
  return { page, heading, tap: (name: string) => page.getByRole("button", { name, exact: true }).tap() };
}

test("on a phone with no scripts, an approver reads the file, asks for a change, and approves", async () => {
  const args = { to: "board", text: `See ${"x".repeat(300)}`, attachments: ["pack.txt"] };
  const { cadre, dir, sent, serve, linkFor, reaches } = await firm({
    graphs: [{ name: "close", steps: { send: send(args) } }],
    script: { mailer: [call("post.send", { text: "The pack is attached." })] },
  });
  writeFileSync(join(dir, "pack.txt"), "Balance: 12");
  await serve();
  const { id } = await cadre.run({ graph: "close" });
  const { page, heading, tap } = await phone();
  await page.goto(await linkFor("cfo"));
  const box = await page.getByText("See xxx").boundingBox();
  expect(box.x + box.width).toBeLessThanOrEqual(375);
  await page.getByRole("link", { name: "pack.txt" }).tap();
  await page.getByText("Balance: 12").waitFor();
  await page.goBack();
  await page.getByText("Ask for a change").tap();
  await page.getByLabel("What should change?").fill("Say what is attached.");
  await tap("Send it back");
  await heading("Change asked for");

  await page.goto(await linkFor("cfo", 2));
  await tap("Approve");
  await heading("Approved");
  await reaches(id, { status: "succeeded" });
  expect(sent).toEqual([{ ...args, text: "The pack is attached." }]);
});

test("an unticked call of a batch is left out", async () => {
  const { cadre, sent, serve, linkFor, reaches } = await firm();
  await serve();
  const { id } = await cadre.run({ graph: "batch" });
  const { page, tap } = await phone();
  await page.goto(await linkFor("cfo"));
  await page.getByLabel("Call 2 of 3").uncheck();
  await tap("Approve the ticked calls");
  await reaches(id, { status: "succeeded" });
  expect(sent.map(({ to }) => to).sort()).toEqual(["ann", "cy"]);
});

test("a person's token signs in to the console, where they decide in their own name", async () => {
  const { cadre, as, serve, reaches } = await firm();
  const { server } = await serve();
  const { id } = await cadre.run({ graph: "pay" });
  const { page, tap } = await phone(true);
  await page.goto(server.url);
  await page.getByLabel("Token").fill((await as("cfo")).token);
  await tap("Sign in");
  await tap("Approve");
  await reaches(id, { status: "succeeded", decisions: [{ by: "cfo", claimed: false }] });
});
