// The month-end close as docs/recipes.md sets it up, with a server that is killed at every wait.
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch, MAIN } from "../cli/office.js";
import { CHROMIUM, launch as launchChromium } from "../console/chromium.js";
import { pdfPages, squeezed } from "../servers/report-readers.js";
import { hasDovecot, startImap } from "../stand-ins/imap.js";
import { startModelServer } from "../stand-ins/model.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { starterFolder } from "./starter.js";

const DAY_MS = 86_400_000;
const NOTE = "The close is attached. Greywater Press has not answered, and we will call them.";

const soon = <T>(look: () => T | Promise<T>) => expect.poll(look, { timeout: 120_000, interval: 200 });

/** A module that sets a process's clock ahead. */
const clockAhead = (ms: number) =>
  `data:text/javascript,${encodeURIComponent(`const now = Date.now;
    Date.now = () => now() + ${ms};
    globalThis.Date = new Proxy(Date, {
      construct: (target, args, kind) => Reflect.construct(target, args.length ? args : [Date.now()], kind) });`)}`;

/** The starter's `cadre serve`, with the lines for the CFO uncommented. */
function office(env: object) {
  const dir = starterFolder();
  for (const path of ["cadre.yaml", "graphs/month-end-close.yaml"].map((name) => join(dir, name)))
    writeFileSync(path, readFileSync(path, "utf8").replace(/# (?=people:|links:|ask:)/g, ""));
  let server: ReturnType<typeof launch>;
  let url: string;
  let token: string;
  const api = (path: string, body?: object) =>
    fetch(`${url}/api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
  return {
    dir,
    api,
    get: async (path: string): Promise<any> => (await api(path)).json(),
    /** Each start has a new port, so this does what the proxy at `links.url` would. */
    proxied: (link: string) => link.replace("https://cadre.example.com", url),
    async start(day: number) {
      const args = ["--import", clockAhead(day * DAY_MS), MAIN, "serve", "--port", "0"];
      server = launch(process.execPath, args, dir, env);
      [, url, token] = await server.says(/(http\S+)\/#token=(\S+)\n/, "stdout");
    },
    async kill() {
      server.child.kill("SIGKILL");
      await server.ended;
    },
  };
}

test.skipIf(!hasDovecot || !existsSync(CHROMIUM))(
  "a bank file lands, debtors are chased and answer, and the CFO has one change made and signs by link",
  { timeout: 500_000 },
  async () => {
    const [imap, smtp, model, browser] = await Promise.all([
      startImap(),
      startSmtp(),
      startModelServer(({ tools }) => ({ calls: [{ tool: tools[0].function.name, args: { body: NOTE } }] })),
      launchChromium(),
    ]);
    onTestFinished(
      async () => void (await Promise.all([imap, smtp, model, browser].map((one) => one.close()))),
    );
    const { dir, api, get, proxied, start, kill } = office({ ...imap.env, ...smtp.env, ...model.env });
    const mailsTo = (name: string) =>
      smtp.messages.filter(({ recipients }) => recipients.includes(`${name}@example.com`));
    const reply = (name: string, text: string) =>
      imap.deliver({
        from: `${name}@example.com`,
        subject: "Re:",
        text,
        inReplyTo: mailsTo(name)[0].messageId,
      });

    await start(0);
    copyFileSync(join(dir, "data/samples/bank-2026-12.csv"), join(dir, "data/bank-2026-12.csv"));
    await soon(() => get("runs")).toMatchObject([{ status: "waiting" }]);
    const [{ id }] = await get("runs");
    const run = () => get(`runs/${id}`);
    const waitsForReplies = (count: number) =>
      soon(run).toMatchObject({ status: "waiting", waits: Array(count).fill({ event: "mail.reply" }) });
    /** The link in the CFO's nth notice, once the server has recorded that it went. */
    async function link(nth: number): Promise<string> {
      await soon(async () => (await run()).notices).toMatchObject(Array(nth).fill({ status: "sent" }));
      return /<(https\S+)>/.exec(mailsTo("cfo")[nth - 1].text)[1];
    }

    await kill();
    await start(0);
    const [batch] = (await run()).pending;
    expect([batch.items.length, smtp.messages.length]).toEqual([3, 0]);
    await api(`pending/${batch.id}`, { action: "approve" });
    await waitsForReplies(3);
    expect(mailsTo("dunmore")[0].text).toContain("$47.50 that was due for INV-1004");

    await kill();
    await reply("dunmore", "We kept 47.50 for a broken lamp.\n\n> Dear Dunmore Legal,");
    await start(1);
    await waitsForReplies(2);
    await reply("qinghe", "下周付款。");
    await waitsForReplies(1);

    await kill();
    await start(6);
    const first = await link(1);

    await kill();
    await start(6);
    const byName = await api(`pending/${(await run()).pending[0].id}?by=cfo`, { action: "approve" });
    expect(byName.status).toBe(403);
    const phone = { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true };
    const page = await (await browser.newContext(phone)).newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(proxied(first));
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Bank reconciliation 2026-12.pdf" }).tap(),
    ]);
    const seen = await download.path();
    const text = squeezed((await pdfPages(seen)).join(""));
    for (const words of ["$2,295.00", "We kept 47.50 for a broken lamp.", "下周付款。", "$312.50 (no reply)"])
      expect(text).toContain(squeezed(words));
    await page.getByText("Ask for a change").tap();
    await page.getByLabel("What should change?").fill("Say that we will call Greywater.");
    await page.getByRole("button", { name: "Send it back" }).tap();
    const second = await link(2);

    await kill();
    await start(6);
    expect((await page.goto(proxied(first))).status()).toBe(409);
    await page.goto(proxied(second));
    await page.getByText(NOTE).waitFor();
    expect(mailsTo("board")).toEqual([]);
    await page.getByRole("button", { name: "Approve", exact: true }).tap();
    await soon(run).toMatchObject({ status: "succeeded", output: expect.stringContaining("signed by cfo") });

    const [{ text: note, attachments }] = mailsTo("board");
    expect(note).toContain(NOTE);
    expect(attachments.map(({ filename }) => filename)).toEqual([
      "Bank reconciliation 2026-12.pdf",
      "Month-end pack 2026-12.pdf",
    ]);
    expect(readFileSync(seen).equals(new Uint8Array(attachments[0].content as ArrayBuffer))).toBe(true);
    expect(smtp.messages.map(({ recipients }) => recipients[0].split("@")[0]).sort()).toEqual([
      "board",
      "cfo",
      "cfo",
      "dunmore",
      "greywater",
      "qinghe",
    ]);
    expect([(await get("runs")).length, model.requests.length]).toEqual([1, 1]);
    expect(JSON.stringify(model.requests[0].body)).toContain("Say that we will call Greywater.");
  },
);
