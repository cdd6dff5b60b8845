import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../company.js";
import type { Office } from "../http/office.js";
import { shows, withConsole } from "./browser.js";

const mail = (fields: string, more = "") => `
inputs: { to: { default: ada@example.com }, body: { default: Please pay. } }
steps:
  send:
    agent: communications/mailer
    tool: mail.send
    with: { subject: Invoice, body: "\${{ inputs.body }}", ${fields} }
    ${more}`;

const visit = withConsole(
  { mailer: [call("mail.send", { body: "Kindly pay." })] },
  {
    "cadre.yaml": `
people: { cfo: { roles: [finance] }, lead: { roles: [operator] } }
notify: { on: [] }
permissions: { ask: [{ tool: mail.send, with: { to: bank@example.com }, approvers: [finance] }] }`,
    "notes/terms.txt": "Thirty days net.",
    "graphs/one.yaml": mail('to: "${{ inputs.to }}", via: smtp, attachments: [notes/terms.txt]'),
    "graphs/two.yaml": mail('to: "${{ item }}@example.com"', "forEach: [ada, bo]"),
    "graphs/late.yaml": `
steps:
  each:
    forEach: [ada, bo, cy]
    steps:
      gate: { if: item == "cy", ask: Go on? }
      send:
        needs: gate
        agent: communications/mailer
        tool: mail.send
        with: { to: "\${{ item }}@example.com", subject: Invoice, body: Please pay. }`,
    "graphs/open.yaml": "steps: { day: { ask: Which day? } }",
  },
);

/** Gives a run that waits, and takes it out of the inbox when the test is over. */
async function waiting(office: Office, graph: string, inputs?: object) {
  const run = await office.reach({ graph, inputs }, "waiting");
  onTestFinished(async () => void (await office.cadre.cancel(run.id)));
  return run;
}

const recipients = (office: Office) => office.smtp.messages.flatMap((each) => each.recipients);
const cards = (page: Page) => page.locator(".pending");

test("a double click decides one card, however slow it is, and the next card stays where it was", async () => {
  const { office, page, open, button } = await visit();
  const first = await waiting(office, "one");
  const second = await waiting(office, "one", { to: "bo@example.com" });
  await open("inbox");
  await shows(cards(page), "bo@example.com");
  const top = () =>
    cards(page)
      .last()
      .evaluate((card: any) => card.offsetTop);
  const before = await top();
  const { x, y } = (await button("Approve").first().boundingBox())!;
  await page.mouse.dblclick(x + 20, y + 10);
  await shows(page.getByRole("status"), "You approved this.");
  await office.until(first.id, "succeeded");
  await page.mouse.click(x + 20, y + 10);
  await page.keyboard.press("Enter");
  expect(await top()).toBe(before);
  await page.reload();
  await shows(cards(page), "bo@example.com");
  expect((await office.cadre.show(second.id)).decisions).toEqual([]);
  expect(recipients(office)).toEqual(["ada@example.com"]);
});

test("a mail is shown with its attachment and the reason, hides nothing, and can be sent back", async () => {
  const { office, page, open, button } = await visit();
  const { id } = await waiting(office, "one", { body: "Pay [here](https://pay.example.com/7).\n\nThanks." });
  await open("inbox");
  await shows(
    cards(page),
    /Why it asks: A mail cannot be taken back.*Toada@example\.com.*pay\.example\.com\/7/s,
  );
  await button("terms.txt").click();
  await shows(page.getByRole("dialog"), "Thirty days net.");
  await button("Close").click();
  await button("Ask for a change").click();
  await page.getByLabel("What should change?").fill("Be kind.");
  await page.reload();
  await button("Send it back").click();
  await shows(cards(page), /asked for a change: Be kind\..*Kindly pay\./s);
  await button("Approve").click();
  await office.until(id, "succeeded");
  expect(office.smtp.messages).toMatchObject([
    { text: expect.stringContaining("Kindly pay."), attachments: [{ filename: "terms.txt" }] },
  ]);
});

test("a wrong edit is refused in the form, and the mail keeps its route", async () => {
  const { office, page, open, button } = await visit();
  const { id, pending } = await waiting(office, "one");
  await open(`runs/${id}`);
  await button("Edit").click();
  expect(await page.getByLabel("via").count()).toBe(0);
  await page.getByLabel("to", { exact: true }).fill("a1.example.com");
  await button("Approve as edited").click();
  await shows(cards(page).getByRole("alert"), "Write each address as");
  for (const change of [
    { via: "outbox" },
    { cc: "bo" },
    { subject: " " },
    { attachments: ["notes/none.txt"] },
  ]) {
    const args = { ...pending[0].args, ...change };
    expect((await office.call(`/api/pending/${pending[0].id}`, { action: "approve", args })).status).toBe(
      400,
    );
  }
  await page.getByLabel("to", { exact: true }).fill("a1@example.com");
  await page.keyboard.press("Enter");
  await page.getByLabel("Attach terms.txt").uncheck();
  await page.reload();
  await button("Approve as edited").click();
  const { effects } = await office.until(id, "succeeded");
  expect(effects[0].args).toMatchObject({ to: "a1@example.com", via: "smtp", attachments: [] });
});

test("a row that is left out stays out when it is all that is left of its batch", async () => {
  const { office, page, open, button } = await visit();
  const { id, pending } = await waiting(office, "two");
  await open("inbox");
  await page.getByLabel("Include call 2").uncheck();
  await office.cadre.decide(pending[0].items[0].id, { action: "approve" }, "bo");
  await open(`runs/${id}`);
  await page.reload();
  await button("Leave it out").click();
  await office.until(id, "succeeded");
  expect(recipients(office)).toEqual(["ada@example.com"]);
});

test("a card that somebody else decides says who, and that the edit was not used", async () => {
  const { office, page, open, button } = await visit();
  const { id, pending } = await waiting(office, "two");
  await open("inbox");
  await page.getByText("bo@example.com", { exact: true }).click();
  await button("Edit this mail").click();
  await page.getByLabel("to", { exact: true }).fill("other@example.com");
  const { token } = await office.cadre.people.createToken("lead");
  await office.cadre.decide(pending[0].id, { action: "approve" }, { token });
  await shows(page.getByRole("status"), "lead decided this. Your edit was not used.");
  await office.until(id, "succeeded");
});

test("a refusal is still shown when its card has gone", async () => {
  const { office, page, open, button } = await visit();
  const { pending } = await waiting(office, "one");
  await open("inbox");
  await page.route("**/api/pending/*?by=*", async (route) => {
    await office.cadre.decide(pending[0].id, { action: "reject" }, "bo");
    await route.continue();
  });
  await button("Approve").click();
  await shows(page.getByRole("status"), "bo (claimed) rejected this.");
  await shows(page.getByRole("alert"), "bo has already decided this.");
});

test("an answer of spaces is refused, declining is confirmed, and the record gives the answer", async () => {
  const { office, page, open, button } = await visit();
  const { id, pending } = await waiting(office, "open");
  expect((await office.call(`/api/pending/${pending[0].id}`, { action: "answer", answer: " " })).status).toBe(
    400,
  );
  await open(`runs/${id}`);
  await page.getByLabel("Your answer").fill("  ");
  await button("Answer").click();
  await shows(page.getByRole("alert"), "more than spaces");
  await button("Decline to answer").click();
  await page.getByRole("dialog").getByRole("button", { name: "Back" }).click();
  await page.getByLabel("Your answer").fill("Friday");
  await page.reload();
  await button("Answer").click();
  await shows(page.getByRole("article", { name: "Record" }), "Which day? “Friday”");
});

test("a mail whose outcome is unknown is given with its time and its Message-ID", async () => {
  const { office, page, open } = await visit();
  office.smtp.failNext("drop");
  const { id } = await office.reach({ graph: "one", yes: true }, "waiting");
  onTestFinished(async () => void (await office.cadre.cancel(id)));
  await open("inbox");
  await shows(cards(page), /Tried on.*\d\d:\d\d:\d\d/);
  await shows(cards(page), office.smtp.messages[0]!.messageId!);
});

test("each person's inbox holds what they can decide", async () => {
  const { office, page, open, button } = await visit();
  await waiting(office, "one");
  const { id } = await waiting(office, "one", { to: "bank@example.com" });
  const signIn = async (name: string) => {
    await page.goto(`${office.server.url}/#token=${(await office.cadre.people.createToken(name)).token}`);
    await shows(page.locator(".brand"), name);
    await open("inbox");
  };
  await signIn("lead");
  await page.getByRole("link", { name: "For you · 1" }).waitFor();
  await page.getByRole("link", { name: "For everybody · 2" }).click();
  await shows(cards(page), "Only finance can decide this.");
  expect(await button("Approve").count()).toBe(1);

  await signIn("cfo");
  await shows(cards(page), "bank@example.com");
  await button("Approve").click();
  await page.getByText("Nothing waits for you").waitFor();
  expect((await office.until(id, "succeeded")).decisions).toMatchObject([{ by: "cfo", claimed: false }]);
});

test("all of 204 items are counted and can be reached, the oldest first", async () => {
  const { office, page, open, button } = await visit();
  const steps = Array.from({ length: 203 }, (_, n) => `  q${n}: { ask: Question ${n}?, choices: [yes, no] }`);
  office.write("graphs/quiz.yaml", `steps:\n${steps.join("\n")}`);
  await office.cadre.reload();
  await waiting(office, "open");
  await waiting(office, "quiz");
  await open("inbox");
  await shows(page.locator(".count"), "204");
  await shows(cards(page).first(), "Which day?");
  await button("Show more (154 left)").click();
  await button("Show more (4 left)").click();
  await expect.poll(() => cards(page).count(), { timeout: 30_000 }).toBe(204);
});

test("a call that joins a batch while it is being read is not approved unseen", async () => {
  const { office, page, open, button } = await visit();
  const { id, pending } = await waiting(office, "late");
  await open(`runs/${id}`);
  await button("Approve 2 of 2").hover();
  const gate = pending.find(({ kind }: any) => kind === "question");
  await page.getByLabel("Include call 1").focus();
  await office.cadre.decide(gate.id, { action: "answer", answer: "yes" });
  await shows(cards(page), "1 call joined this batch");
  expect(await button(/^Approve/).count()).toBe(0);
  await button("I have read them").click();
  await button("Approve 3 of 3").waitFor();
});
