import { expect, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { timetablesOf } from "../../src/triggers/timetable.js";
import { plan } from "../company.js";
import { shows, withConsole } from "./browser.js";

const DAY_MS = 86_400_000;
const visit = withConsole(
  {
    director: () => plan([{ agent: "communications/mailer", task: "Send it." }]),
    mailer: () =>
      plan([{ tool: "mail.send", with: { to: "ada@example.com", subject: "Dunmore", body: "Pay." } }]),
  },
  {
    "agents/mailer.md": "---\ndescription: Sends mail.\ntools: [mail.send]\nmode: plan\n---\nSend.",
    "cadre.yaml": "permissions: { allow: [mail.send] }",
    "graphs/notice.yaml": `
description: Mails a notice.
on: { schedule: [{ cron: "0 8 1 1 *", timezone: Pacific/Auckland, inputs: { to: board@example.com } }] }
inputs: { to: { type: string, default: nobody@example.com } }
steps:
  send: { agent: communications/mailer, tool: mail.send, with: { to: "\${{ inputs.to }}", subject: "\${{ run.date }}", body: Hello } }`,
    "graphs/yearly.yaml": `
description: Does nothing much.
on: { schedule: [{ cron: "0 0 1 1 *", timezone: UTC }] }
steps: { say: { template: Hello } }`,
    "graphs/intake.yaml": `
description: Refuses each file.
on: { file: { path: "inbox/*.csv", settle: 0.1s } }
steps: { stop: { fail: Not today. } }`,
  },
);

test("a run is saved with named inputs, rehearsed, scheduled without cron, paused and unscheduled", async () => {
  const { office, page, button } = await visit({ timezoneId: "Europe/Berlin" });
  await page.getByLabel("Request").fill("Remind ada@example.com.");
  await button("Start").click();
  await page.getByRole("link", { name: "Save as routine" }).click();
  await page.getByLabel("Name", { exact: true }).fill("notice");
  await button("Save and rehearse").click();
  await shows(page.getByRole("alert"), /^There is a routine notice already. Choose another name.$/);

  await page.getByLabel("Name", { exact: true }).fill("reminder");
  await page.getByLabel("Name for ada@example.com").fill("who gets it");
  await button("Add an input").click();
  await page.getByLabel("Value in this run").fill("Dunmore");
  await page.getByLabel("Name of the input").fill("customer");
  await button("Save and rehearse").click();
  await shows(page.locator("section", { hasText: "The rehearsal" }), /would make 1 change.*ada@example.com/);
  expect(office.smtp.messages).toHaveLength(1);

  await button("Choose when it runs").click();
  await page.getByLabel("Repeat").selectOption("Every month");
  await page.getByLabel("On the").selectOption("last day");
  await page.getByLabel("At", { exact: true }).fill("17:30");
  await page.getByLabel(/^customer$/i).fill("Harlow");
  await button("Save the schedule").click();
  await shows(page.getByRole("article", { name: "Schedule" }), "On the last day of each month at 17:30");
  expect(office.cadre.organisation.graphs.reminder).toMatchObject({
    inputs: { who_gets_it: { default: "ada@example.com" }, customer: { default: "Dunmore" } },
    schedules: [{ cron: "30 17 L * *", timezone: "Europe/Berlin", inputs: { customer: "Harlow" } }],
  });

  const own = async () => (await office.cadre.schedules()).filter(({ graph }) => graph === "reminder");
  await button("Pause").click();
  await button("Pause the routine").click();
  await page.getByText("None until it is resumed.").waitFor();
  expect(await own()).toMatchObject([{ next: [] }]);
  await button("Resume").click();
  await button("Pause").waitFor();
  await button("Remove").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await page.getByRole("article", { name: "Schedule" }).waitFor({ state: "detached" });
  expect(await own()).toEqual([]);
});

test("Rehearse, Run now and Backfill take the schedule's inputs and zone", async () => {
  const { office, page, open, button, reaches } = await visit({ timezoneId: "America/Lima" });
  await open("routines/notice");
  await shows(page.getByRole("article", { name: "Schedule" }), /Pacific\/Auckland.*1 Jan \d+, 08:00/);
  await button("Rehearse").click();
  await button("Start the rehearsal").click();
  await shows(page.getByRole("dialog"), /would make 1 change.*board@example.com.*-01-01/);
  await button("Close").click();
  expect(office.smtp.messages).toEqual([]);

  await button("Run now").click();
  await shows(page.getByRole("dialog"), "board@example.com");
  await button("Run it").click();
  await reaches("succeeded");
  expect(office.smtp.messages).toMatchObject([{ recipients: ["board@example.com"] }]);

  await open("routines/notice");
  await button("Backfill").click();
  await page.getByLabel("From", { exact: true }).fill("2020-01-01");
  await page.getByLabel("To", { exact: true }).fill("2021-06-01");
  await button("Start 2 runs").click();
  const subjects = () => office.smtp.messages.slice(1).map(({ subject }) => subject);
  await expect.poll(subjects, { timeout: 30_000 }).toEqual(["2020-01-01", "2021-01-01"]);
});

test("each slot shows how its run went or why it had none, and missed ones are counted", async () => {
  const { office, page, open } = await visit();
  const failed = await office.reach({ graph: "intake" }, "failed");
  const waiting = await office.reach({ graph: "delivery" }, "waiting");
  const at = (days: number) => Date.now() - days * DAY_MS;
  const slots = [
    ...Array.from({ length: 10 }, (_, index) => ({ at: at(20 - index), outcome: "missed" })),
    { at: at(3), outcome: "started", runId: failed.id },
    { at: at(2), outcome: "started", runId: waiting.id },
    { at: at(1), outcome: "skipped", behind: waiting.id },
  ];
  const { key } = timetablesOf(office.cadre.organisation).find(({ graph }) => graph === "yearly");
  const store = await openStore({ dir: office.dir });
  const missed = { count: 10, from: at(20), to: at(11) };
  await store.documents.put("schedules", key, { version: 1, through: at(0), slots, missed });
  await store.close();

  await open("routines");
  await shows(page.getByRole("listitem"), /yearly.*10 runs were missed/);
  await page.getByRole("link", { name: "yearly" }).click();
  const card = page.getByRole("article", { name: "Schedule" });
  await shows(card, /10 runs were missed.*skipped.*still waiting.*waiting.*failed.*missed/);
  await card.getByRole("button", { name: /^Show more/ }).click();
  await card.locator(".status", { hasText: "missed" }).nth(9).waitFor();
  expect(await card.locator(".status.good").count()).toBe(0);
});

test("a trigger lists its events, with how their runs went", async () => {
  const { office, page, open } = await visit();
  office.write("inbox/bank.csv", "a,b\n");
  await open("routines/intake");
  await shows(page.getByRole("article", { name: "Trigger" }), /When a file arrives.*bank\.csv.*failed/);
});
