import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import PostalMime from "postal-mime";
import { describe, expect, it, onTestFinished } from "vitest";
import { toHtml } from "../../src/servers/mail/html.js";
import { sendMail } from "../../src/servers/mail/send.js";
import { createServer } from "../../src/servers/mail/server.js";
import { readSmtp } from "../../src/servers/mail/smtp.js";
import { type Env, UnknownOutcome } from "../../src/servers/server.js";
import { closing } from "../stand-ins/closing.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { connect } from "./connect.js";

const MAIL = { to: "ada@example.com", subject: "Stock", body: "Hello" };

function workspace(files: Record<string, string | Buffer> = {}) {
  const parent = mkdtempSync(join(tmpdir(), "cadre-mail-"));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const dir = join(parent, "company");
  mkdirSync(dir);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

async function setUp(env: Env = {}, dir = workspace()) {
  const smtp = await closing(startSmtp());
  const { call } = await closing(connect(createServer, { dir, env: { ...smtp.env, ...env } }));
  const send = (args = {}, key?: string) => call("send", { ...MAIL, ...args }, { "cadre/effectKey": key });
  return { smtp, send, dir };
}

describe("sending", () => {
  it("delivers Markdown as text and as HTML with a table", async () => {
    const { smtp, send } = await setUp();
    const body = "**库存**\n\n| Item | Left |\n| --- | ---: |\n| 茶 | 3 |\n\n.\nEnd";
    const to = "Ada <ada@example.com>；bo@example.com";
    const reply = await send({ to, cc: ['"Lee, Cy" <cy@example.com>'], subject: "库存周报", body });
    const [mail] = smtp.messages;
    expect(mail!.recipients).toEqual(["ada@example.com", "bo@example.com", "cy@example.com"]);
    expect(mail).toMatchObject({ subject: "库存周报", cc: [{ name: "Lee, Cy" }], from: { name: "Cadre" } });
    expect(mail!.text!.trim()).toBe(body);
    expect(mail!.html).toMatch(/<td style="[^"]*text-align:right">3<\/td>/);
    expect(reply.output).toMatchObject({
      sent: true,
      accepted: mail!.recipients,
      messageId: mail!.messageId,
    });
  });

  it("leaves no script, image or script link in the HTML", async () => {
    const { smtp, send } = await setUp();
    await send({ body: "<script>x</script> <img src=a> ![a](https://example.com/a.png) [b](javascript:x)" });
    expect(smtp.messages[0]!.html).not.toMatch(/<script|<img|href="javascript/);
    expect(smtp.messages[0]!.html).toContain("&lt;script&gt;");
  });

  it("derives the Message-ID from the effect's key", async () => {
    const { smtp, send } = await setUp();
    for (const key of ["one", "one", "two", undefined, undefined]) await send({}, key);
    const ids = smtp.messages.map(({ messageId }) => messageId);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3, 4]);
    expect(ids[0]).toMatch(/^<[\da-f]{32}@example\.com>$/);
  });

  it("keeps a line break in the subject out of the headers", async () => {
    const { smtp, send } = await setUp();
    await send({ subject: "Hi\r\nBcc: eve@example.com" });
    expect(smtp.messages[0]).toMatchObject({ subject: "Hi Bcc: eve@example.com", recipients: [MAIL.to] });
    expect(smtp.messages[0]!.bcc).toBeUndefined();
  });

  it("refuses doubtful addresses instead of dropping them", async () => {
    const { smtp, send } = await setUp();
    const doubtful = [
      "a@example.com\r\nBcc: e@example.com",
      "a@example.com b@example.com",
      "Ada",
      "a@",
      "",
      [],
    ];
    const partly = ["a@example.com, bob", "bob, a@example.com", "A <a@example.com> B <b@example.com>"];
    for (const to of [...doubtful, ...partly])
      expect((await send({ to })).text, String(to)).toMatch(/^to is /);
    expect(smtp.messages).toEqual([]);
  });

  it("names the recipients that the server refused", async () => {
    const { send } = await setUp();
    const reply = await send({ to: [MAIL.to, "unknown@example.com"] });
    expect(reply.output).toMatchObject({ accepted: [MAIL.to], rejected: ["unknown@example.com"] });
    expect(reply.text).toContain("Not sent to unknown@example.com");
  });

  it("writes to the outbox, once for an effect, when no server is set", async () => {
    const { send, dir } = await setUp({ SMTP_HOST: "" }, workspace({ "a.txt": "A" }));
    const mail = { subject: "../../周报", attachments: ["a.txt"] };
    await send(mail, "key");
    const reply = await send(mail, "key");
    expect(reply.text).toMatch(/^Saved as outbox.周报-\w+\.eml and not sent.*SMTP_HOST/);
    expect(reply.output.sent).toBe(false);
    expect(readdirSync(join(dir, "outbox"))).toHaveLength(1);
    const saved = await PostalMime.parse(readFileSync(fileURLToPath(reply.links[0]!)));
    expect(saved).toMatchObject({ subject: mail.subject, attachments: [{ filename: "a.txt" }] });
  });
});

describe("faults", () => {
  const [plain, passing] = [undefined, { "cadre/retryAfterMs": expect.any(Number) }];

  it.each([
    ["a wrong password", { SMTP_PASS: "wrong-password" }, {}, /Check SMTP_USER and SMTP_PASS/, plain],
    ["no password", { SMTP_PASS: "" }, {}, /set SMTP_PASS/, plain],
    ["no login", { SMTP_USER: "" }, {}, /Check SMTP_FROM, SMTP_USER/, plain],
    ["no sender", { SMTP_USER: "apikey", SMTP_FROM: "" }, {}, /set SMTP_FROM/, plain],
    ["a bad port", { SMTP_PORT: "smtp" }, {}, /Set SMTP_PORT/, plain],
    ["no STARTTLS on offer", { SMTP_SECURITY: "STARTTLS" }, {}, /SMTP_SECURITY/, plain],
    ["TLS to a plain port", { SMTP_SECURITY: "tls" }, {}, /SMTP_SECURITY/, plain],
    ["an unknown mailbox", {}, { to: "unknown@example.com" }, /Check unknown@example.com/, plain],
    ["a busy mailbox", {}, { to: "busy@example.com" }, /Try again later/, passing],
  ])("sends nothing after %s", async (_, env, args, text, meta) => {
    const { smtp, send } = await setUp(env);
    const reply = await send(args);
    expect(reply).toMatchObject({ isError: true, text: expect.stringMatching(text), meta });
    expect(reply.text).not.toMatch(/(wrong|test)-password/);
    expect(smtp.messages).toEqual([]);
  });

  it.each([
    [554, plain, 0],
    [451, passing, 0],
    ["drop", { "cadre/outcome": "unknown" }, 1],
  ] as const)("tells what %s in answer to the message means", async (fault, meta, delivered) => {
    const { smtp, send } = await setUp();
    smtp.failNext(fault);
    expect(await send()).toMatchObject({ isError: true, meta });
    expect(smtp.messages).toHaveLength(delivered);
  });

  it("may be retried when the server is down", async () => {
    const { smtp, send } = await setUp();
    await smtp.close();
    expect(await send()).toMatchObject({ isError: true, meta: passing });
  });

  it("has an unknown outcome when stopped while it awaits confirmation", async () => {
    const stop = new AbortController();
    const smtp = await closing(startSmtp({ onMessage: () => stop.abort() }));
    smtp.failNext("hang");
    const sending = sendMail({ dir: workspace(), env: smtp.env }, MAIL, { signal: stop.signal });
    await expect(sending).rejects.toBeInstanceOf(UnknownOutcome);
  });

  it("requires encryption for a password that leaves the machine", () => {
    const env = { SMTP_HOST: "smtp.example.com", SMTP_USER: "a", SMTP_PASS: "b" };
    expect(readSmtp(env)!.options).toMatchObject({ port: 587, secure: false, requireTLS: true });
    expect(readSmtp({ ...env, SMTP_PORT: "465" })!.options.secure).toBe(true);
    expect(readSmtp({ ...env, SMTP_SECURITY: "none" })!.options.requireTLS).toBeUndefined();
  });
});

describe("attachments", () => {
  it("carries workspace files and a run's files byte for byte", async () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, index) => index));
    const dir = workspace({ "reports/周报.xlsx": bytes, ".cadre/files/r1/chart.png": bytes });
    const { smtp, send } = await setUp({}, dir);
    await send({ attachments: ["reports/周报.xlsx", join(dir, ".cadre/files/r1/chart.png")] });
    const files = smtp.messages[0]!.attachments;
    expect(files.map(({ filename }) => filename)).toEqual(["周报.xlsx", "chart.png"]);
    for (const { content } of files) expect(Buffer.from(content as ArrayBuffer)).toEqual(bytes);
  });

  it("refuses secrets, state and outside files, by any name", async () => {
    const direct = [
      ".env",
      ".ENV.local",
      "app/.env",
      ".cadre/cadre.db",
      ".cadre/files/.env",
      "../outside.txt",
    ];
    const dir = workspace(Object.fromEntries([...direct, "keys.txt"].map((path) => [path, "secret"])));
    const links = {
      a: ".env",
      b: "../outside.txt",
      c: ".cadre",
      ".cadre/files/d": "../cadre.db",
      ".env.prod": "keys.txt",
    };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
    linkSync(join(dir, ".env"), join(dir, "hard.txt"));
    const { smtp, send } = await setUp({}, dir);
    const indirect = [
      "a",
      "b",
      "c/cadre.db",
      ".cadre/files/d",
      ".cadre/files/../cadre.db",
      "hard.txt",
      "keys.txt",
    ];
    for (const path of [...direct, ...indirect, join(dir, "../outside.txt")]) {
      expect((await send({ attachments: [path] })).text, path).toMatch(/is private|is outside/);
    }
    renameSync(join(dir, ".cadre"), join(dir, "state"));
    symlinkSync("state", join(dir, ".cadre"));
    expect((await send({ attachments: ["state/cadre.db"] })).text).toMatch(/is private|is outside/);
    expect(smtp.messages).toEqual([]);
  });

  it("refuses a missing file, a folder and too many bytes", async () => {
    const { send } = await setUp({}, workspace({ "data/big.bin": Buffer.alloc(13_000_000) }));
    expect((await send({ attachments: ["gone.txt"] })).text).toContain("no such file");
    expect((await send({ attachments: ["data"] })).text).toContain("not a file");
    expect((await send({ attachments: ["data/big.bin", "data/big.bin"] })).text).toContain("25 MB");
  });
});

it("shows bold Chinese as the console does", () => {
  expect(toHtml("**风险：**供应")).toContain("<strong>风险：</strong>供应");
});
