import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { call, plan } from "../company.js";
import { shows, withConsole } from "./browser.js";

/** What the director's model does next, and all that it has been sent. */
const replies: any[] = [];
const prompts: string[] = [];
const mail = (to: string) => [{ do: `Mail ${to}.`, agent: "mailer" }];

const visit = withConsole(
  {
    director: ({ messages }) => {
      prompts.push(JSON.stringify(messages));
      return replies.shift();
    },
    "stock-clerk": ({ messages }) =>
      messages.at(-1).role === "tool" ? "Webcams are low." : call("data.query", { sql: "select 1" }),
    mailer: ({ messages }) =>
      messages.at(-1).role === "tool"
        ? "Sent."
        : call("mail.send", {
            to: /Mail (\S+)\./.exec(messages.at(-1).text)[1],
            subject: "Stock",
            body: "Low.",
          }),
  },
  {
    "cadre.yaml": "people: { vi: { roles: [viewer] } }",
    "graphs/chase.yaml": `
description: Chases.
steps:
  each: { forEach: [a, b], template: "\${{ item }}" }
  go: { needs: each, ask: Go on?, choices: [go, stop] }
  rest: { if: steps.go.output == "go", wait: 3d }`,
  },
);

/** A model's endpoint that writes the first half of its answer, and the rest only when told to. */
async function haltingModel() {
  let finish = () => {};
  const server = createServer((_, reply) => {
    const write = (delta: object, finish_reason?: string) =>
      reply.write(`data: ${JSON.stringify({ id: "1", choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    reply.writeHead(200, { "content-type": "text/event-stream" });
    write({
      role: "assistant",
      content: "The quarter closed well, with sales ahead of plan in every region, and ",
    });
    finish = () => {
      write({ content: "costs held." }, "stop");
      reply.end("data: [DONE]\n\n");
    };
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, finish: () => finish() };
}

test("a request with a file is answered, followed up, asked about and reopened, by keyboard", async () => {
  const { office, page, button, reaches } = await visit();
  const request = page.getByLabel("Request");
  const answers = page.getByRole("article", { name: "Answer" });
  replies.push(
    plan([], { output: "Dunmore owes most." }),
    plan([{ ask: "Who should get it?" }]),
    plan([], { output: "Noted, Ada." }),
  );
  const file = { name: "owed.csv", mimeType: "text/csv", buffer: Buffer.from("who,sum\nDunmore,4217") };
  await page.locator("input[type=file]").setInputFiles([file, { ...file, name: "wrong.csv" }]);
  await button("Remove wrong.csv").click();
  await request.fill("   ");
  await request.press("Enter");
  await shows(page.getByRole("alert"), "Write what you would like done");
  await request.fill("Who owes most?");
  await request.press("Enter");
  await shows(answers, "Dunmore owes most.");
  await reaches("succeeded");
  expect(await office.cadre.runs({ limit: 1 })).toMatchObject([{ attachments: ["owed.csv"] }]);

  await request.fill("And tell them so.");
  await page.reload();
  await request.press("Enter");
  await shows(answers.nth(1), "Who should get it?");
  expect(prompts.at(-1)).toMatch(/Who owes most\?.*Dunmore owes most.*Dunmore,4217/s);
  await answers.nth(1).getByRole("textbox").fill("Ada");
  await answers.nth(1).locator("form button[type=submit]").click();
  await shows(answers.nth(1), "Noted, Ada.");

  await page.getByRole("link", { name: "Ask", exact: true }).click();
  await page
    .getByRole("list", { name: "Conversations" })
    .getByRole("link", { name: "Who owes most?" })
    .click();
  await shows(
    page.getByRole("list", { name: "Conversation", exact: true }),
    /owed\.csv.*Dunmore owes most.*Noted, Ada/s,
  );
});

test("an answer is read as it is written, beside the tree", async () => {
  const { office, page, button, reaches } = await visit();
  const model = await haltingModel();
  office.write("agents/poet.md", "---\ndescription: Writes.\nmodel: halting\n---\nWrite.");
  office.write(
    "cadre.yaml",
    `people: { vi: { roles: [viewer] } }\nmodels: { halting: { model: any, baseUrl: "${model.url}", apiKey: none } }`,
  );
  await office.cadre.reload();
  await page.reload();
  await page.getByLabel("Give it to").selectOption("poet");
  await page.getByLabel("Request").fill("Sum the quarter up.");
  await button("Start").click();
  const answer = page.getByRole("article", { name: "Answer" });
  await shows(answer, "The quarter closed well");
  await shows(page.locator(".timeline .row", { hasText: "poet" }), "running");
  expect(await answer.textContent()).not.toContain("costs held");
  model.finish();
  await reaches("succeeded");
  await shows(answer, "and costs held.");
  expect(await page.getByLabel("Give it to").inputValue()).toBe("poet");
});

test("a plan is seen first, and then it is what runs, with its approval in the thread, on a phone", async () => {
  const { office, page, button, reaches } = await visit({
    viewport: { width: 375, height: 700 },
    colorScheme: "dark",
  });
  const branches = { then: mail("ada@example.com"), otherwise: mail("bo@example.com") };
  const verdict = { json: { finding: "Webcams are low.", answer: "yes" } };
  replies.push(plan([{ if: "Is anything low?", agent: "stock-clerk", ...branches }]), verdict);
  await page.getByLabel("Request").fill("If anything is low, mail Ada, and otherwise Bo.");
  await page.getByLabel("Show me the plan first").check();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  // The choice outlasts a reload. The file cannot, and the page says so.
  await page.reload();
  await shows(page.getByRole("status"), /No longer attached.*a\.txt/);
  await button("Start").click();
  const picture = page.getByRole("figure", { name: "The plan" });
  await shows(picture.getByRole("article"), /If yes.*Mail ada@example.com.*Changes something/);
  await shows(picture.getByRole("article"), /If no.*Mail bo@example.com/);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
  expect(replies).toEqual([verdict]);

  await button("Run this plan").dblclick();
  await reaches("waiting");
  await page
    .getByRole("article", { name: "Answer" })
    .getByRole("button", { name: /^Approve/ })
    .click();
  await reaches("succeeded");
  expect(office.smtp.messages).toMatchObject([{ recipients: ["ada@example.com"] }]);
  await button("See the plan").click();
  const ran = page.getByRole("dialog").getByRole("article");
  await shows(ran, /If yes.*succeeded/);
  await shows(ran, /If no.*skipped/);
});

test("a viewer sees a routine's loops, questions and waits, and no control that would be refused", async () => {
  const { office, page, open } = await visit();
  await page.goto(`${office.server.url}/#token=${(await office.cadre.people.createToken("vi")).token}`);
  await shows(page.getByRole("main"), "Your role lets you read");
  expect(await page.getByLabel("Request").count()).toBe(0);
  await open("routines/chase");
  await shows(page.getByRole("figure"), /For each of 2.*Go on\?.*Ask a person.*If go is "go".*Wait 3 days/);
  expect(await page.getByRole("main").getByRole("button").count()).toBe(0);
});
