import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { AGENTS, call, company, plan } from "../company.js";
import { hasDovecot, startImap } from "../stand-ins/imap.js";
import { startService } from "../stand-ins/service.js";
import { startSmtp } from "../stand-ins/smtp.js";

const soon = <T>(look: () => Promise<T>) => expect.poll(look, { timeout: 40_000, interval: 100 });
const skip = (hours: number) =>
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + hours * 3_600_000, shouldAdvanceTime: true });
afterEach(() => void vi.useRealTimers());

const intake = (mail: object = {}) => ({
  name: "intake",
  on: { mail },
  inputs: { event: {} },
  steps: { echo: { template: "${{ inputs.event }}" } },
});
const send = { agent: "communications/mailer", tool: "mail.send" };
const chase = {
  name: "chase",
  permissions: { allow: ["mail.send"] },
  steps: {
    send: {
      ...send,
      forEach: ["ann", "bo"],
      with: { to: "${{ item }}@example.com", subject: "Due", body: "Pay?" },
    },
    heard: { wait: { replies: "send" }, timeout: "3d" },
  },
};

async function office(graphs: any[] = [], script = {}, changes = {}) {
  const [imap, smtp] = await Promise.all([startImap(), startSmtp()]);
  onTestFinished(async () => void (await Promise.all([imap.close(), smtp.close()])));
  const agents = AGENTS.map((agent) => (agent.name === "mailer" ? { ...agent, tools: ["mail.*"] } : agent));
  const env = { PATH: process.env.PATH, ...imap.env, ...smtp.env, ...changes };
  const made = await company(script, { graphs, agents, env });
  const answer = (to: string, mail: object = {}, options = {}) => {
    const { messageId } = smtp.messages.find(({ recipients }) => recipients[0].startsWith(to));
    return imap.deliver(
      { from: `${to}@example.com`, subject: "Re: Due", text: "Paid.", inReplyTo: messageId, ...mail },
      options,
    );
  };
  const recent = async () => (await made.cadre.triggers())[0].recent.map(({ summary }) => summary).sort();
  /** Resolves once the server has begun to watch, which a mail that starts a run shows. */
  const watched = (folder = "INBOX") =>
    soon(async () => {
      await imap.deliver(
        { from: "probe@shop.example", subject: "invoice probe", messageId: "<p@x>" },
        { folder },
      );
      return recent();
    }).toHaveLength(1);
  return { ...made, imap, smtp, env, answer, recent, watched };
}

describe.skipIf(!hasDovecot)("with Dovecot", () => {
  test("each new mail that fits is one run, across servers, a broken connection and a restart", async () => {
    const { cadre, reopen, imap, recent, watched } = await office([
      intake({ from: "*@shop.example", subject: "Invoice" }),
    ]);
    const mail = (subject: string, more = {}) =>
      imap.deliver({ from: "Al <AL@shop.example>", subject, text: "Hi", ...more });
    await mail("An old invoice");
    const services = [await cadre.serve(), await (await reopen()).serve()];
    await watched();
    await mail("Lunch");
    await mail("Invoice 0", { from: "al@other.example" });
    await mail("Away: invoice", { headers: { "Auto-Submitted": "auto-replied" } });
    await mail("Invoice 1", { messageId: "<1@x>" });
    imap.cut();
    await mail("Invoice 1", { messageId: "<1@x>" });
    await soon(recent).toHaveLength(2);
    await Promise.all(services.map((service) => service.stop()));
    await mail("发票 invoice 2", { headers: { "Auto-Submitted": "auto-generated" } });
    await (await reopen()).serve();
    await soon(recent).toHaveLength(3);
    expect((await recent()).slice(0, 2)).toEqual([
      "AL@shop.example: Invoice 1",
      "AL@shop.example: 发票 invoice 2",
    ]);
    expect(await cadre.runs()).toHaveLength(3);
  });

  test("a folder whose mails are numbered anew loses none and repeats none", async () => {
    const { cadre, imap, recent, watched } = await office([intake({ folder: "Bills" })]);
    await imap.session((client) => client.mailboxCreate("Bills"));
    const service = await cadre.serve();
    await watched("Bills");
    await service.stop();
    await imap.session((client) => client.mailboxDelete("Bills").then(() => client.mailboxCreate("Bills")));
    await imap.deliver(
      { from: "probe@shop.example", subject: "invoice probe", messageId: "<p@x>" },
      { folder: "Bills" },
    );
    await imap.deliver({ from: "a@b.example", subject: "New" }, { folder: "Bills" });
    await cadre.serve();
    await soon(recent).toHaveLength(2);
    expect(await cadre.runs()).toHaveLength(2);
  });

  test("replies end their waits and start no other run, and an out-of-office note is none", async () => {
    const { cadre, answer, watched } = await office([intake(), chase]);
    await cadre.serve();
    await watched();
    const { id } = await cadre.run({ graph: "chase" });
    await answer("ann", { text: "Back in May.", headers: { "Auto-Submitted": "auto-replied" } });
    await answer("bo", {
      text: "Paid today.\n\nOn Mon, 4 Jan 2027, Cadre\n<cadre@example.com> wrote:\n> Pay?",
    });
    await soon(async () => (await cadre.show(id)).waits).toHaveLength(1);
    await answer("ann", { text: undefined, html: "<p>周五付款</p><script>x</script>" });
    await soon(async () => (await cadre.show(id)).output).toMatchObject([
      { to: "ann@example.com", reply: { text: "周五付款" } },
      { to: "bo@example.com", reply: { unquoted: "Paid today." } },
    ]);
    expect(await cadre.runs({ graph: "intake" })).toHaveLength(1);
  });

  test("a reply that is as large as a mail can be read holds up no other", async () => {
    const { cadre, answer, imap, smtp } = await office([chase]);
    const { id } = await cadre.run({ graph: "chase" });
    const { messageId } = smtp.messages.find(({ recipients }) => recipients[0].startsWith("ann"));
    const crowd = Array(100)
      .fill(`${"账".repeat(980)}@example.com`)
      .join(",\r\n ");
    const heading = `From: ann@example.com\r\nTo: ${crowd}\r\nCc: ${crowd}\r\nIn-Reply-To: ${messageId}`;
    await imap.deliver(`${heading}\r\n\r\n${"\x01".repeat(60_000)}\r\n`);
    await answer("bo");
    await cadre.serve();
    await soon(async () => (await cadre.show(id)).status).toBe("succeeded");
  });

  test("a reply that came in time counts though no server was up, and a late one does not", async () => {
    const { cadre, answer } = await office([chase]);
    skip(-96);
    const { id } = await cadre.run({ graph: "chase" });
    await answer("ann", {}, { at: new Date() });
    vi.useRealTimers();
    await answer("bo");
    expect((await cadre.resume(id)).status).toBe("waiting");
    await cadre.serve();
    await soon(async () => (await cadre.show(id)).output).toMatchObject([
      { reply: { text: "Paid." } },
      { reply: null },
    ]);
  });

  test("a mailbox that cannot be read is told of, and is never taken for silence", async () => {
    const { cadre } = await office([chase], {}, { IMAP_PASS: "a wrong password" });
    const problems: string[] = [];
    const service = await cadre.serve({ onProblem: (message) => problems.push(message) });
    await soon(async () => problems.join()).toContain(
      "The mailbox refused the login. Check IMAP_USER and IMAP_PASS.",
    );
    await service.stop();
    const { id } = await cadre.run({ graph: "chase" });
    skip(73);
    await cadre.resume(id);
    skip(2);
    expect((await cadre.resume(id)).error.message).toContain("it is not known whether a reply came");
  });

  test("a lead plans a wait for a reply, which only a task that speaks of one is offered", async () => {
    const steps = [
      { do: "Mail ann@example.com.", agent: "mailer" },
      { wait: "3d", for: "reply" },
      { if: "Has she refused?", agent: "nobody", then: [{ do: "Tell cfo@example.com.", agent: "mailer" }] },
    ];
    const { cadre, model, answer, smtp } = await office([], {
      director: [
        plan([], { output: "Hello." }),
        plan(steps),
        { json: { finding: "She paid.", answer: "no" } },
      ],
      mailer: [call("mail.send", { to: "ann@example.com", subject: "Due", body: "Pay?" }), "Sent."],
    });
    await cadre.run("Say hello.");
    const request = "Mail ann@example.com. If she replies with a no in three days, tell cfo@example.com.";
    const { id, waits } = await cadre.run({ request, yes: true });
    const told = (n: number) => JSON.stringify(model.requests.at(n));
    expect([told(0).includes('"for"'), told(1).includes('"for"'), waits.length]).toEqual([false, true, 1]);
    await answer("ann", { text: "The money left on Monday." });
    await cadre.serve();
    await soon(() => cadre.show(id)).toMatchObject({ status: "succeeded" });
    expect([told(-1).includes("The money left on Monday."), smtp.messages.length]).toEqual([true, 1]);
  });

  test("mail is searched and read within limits, its attachments are made safe, and the mailbox is unchanged", async () => {
    const { cadre, imap, dir } = await office();
    const names = ["../../.env", "CLAUDE.md", "报价.csv", "报价.csv", ...Array(18).fill("more.txt")];
    const attachments = names.map((filename, n) => ({ filename, content: `file ${n}` }));
    await imap.deliver({
      from: "li@shop.example",
      subject: "十二月报价",
      text: "x".repeat(60_000),
      attachments,
    });
    const latin =
      "From: jo@shop.example\r\nSubject: =?ISO-8859-1?Q?Gr=F6=DFe?=\r\nContent-Type: text/plain; charset=ISO-8859-1\r\n";
    await imap.deliver(`${latin}Content-Transfer-Encoding: quoted-printable\r\n\r\nGr=FC=DFe\r\n`);
    const tool = async (name: string, args: any) =>
      (await cadre.callTool(`mail.${name}`, args)).output as any;
    expect(await tool("search", { limit: 1 })).toMatchObject({
      mails: [{ subject: "Größe" }],
      total: 2,
      truncated: true,
    });
    expect((await tool("search", { from: 'nobody" OR ALL' })).mails).toEqual([]);
    const [{ uid }] = (await tool("search", { subject: "报价", since: "2020-01-01" })).mails;
    const mail = await tool("read", { uid });
    expect([mail.text.length, mail.attachments.length, mail.notes.length]).toEqual([50_000, 20, 2]);
    const saved = mail.attachments.slice(0, 4).map(({ path }) => path.replace(/^attachments\/\w+\//, ""));
    expect(saved).toEqual(["env", "attached-CLAUDE-2_md", "报价.csv", "报价-4.csv"]);
    expect(readFileSync(join(dir, mail.attachments[3].path), "utf8")).toBe("file 3");
    expect((await tool("read", { uid: uid + 1 })).text).toBe("Grüße");
    expect((await tool("search", { unread: true })).total).toBe(2);
    expect((await tool("search", { unread: false })).total).toBe(0);
    await expect(tool("read", { uid: 99 })).rejects.toThrow("INBOX has no email 99");
    await expect(tool("search", { folder: "Nope" })).rejects.toThrow('no folder "Nope". It has: INBOX');
  });

  test("SMTP and IMAP log in with one OAuth token, and a refused grant says what to check", async () => {
    const { reopen, env, smtp, imap } = await office();
    const provider = await startService(({ body }) =>
      new URLSearchParams(body).get("client_secret") === "the-right-secret"
        ? { body: { access_token: imap.env.IMAP_PASS, expires_in: 3600 } }
        : { status: 401, body: { error: "invalid_client" } },
    );
    onTestFinished(() => provider.close());
    smtp.tokens.add(imap.env.IMAP_PASS);
    const open = (more: object) =>
      reopen({
        env: {
          ...env,
          SMTP_PASS: "",
          IMAP_PASS: "",
          MAIL_OAUTH_URL: provider.url,
          MAIL_OAUTH_CLIENT_ID: "app",
          ...more,
        },
      });
    const mail = { to: "ann@example.com", subject: "Hi", body: "Hello." };
    const cadre = await open({ MAIL_OAUTH_CLIENT_SECRET: "the-right-secret" });
    await cadre.callTool("mail.send", mail);
    await cadre.callTool("mail.search", {});
    const wrong = await open({ MAIL_OAUTH_REFRESH_TOKEN: "a-spent-token" });
    await expect(wrong.callTool("mail.send", mail)).rejects.toThrow(
      "(invalid_client). Check the MAIL_OAUTH_",
    );
    const grants = provider.requests.map(({ body }) => new URLSearchParams(body).get("grant_type"));
    expect([grants, smtp.messages.length]).toEqual([["client_credentials", "refresh_token"], 1]);
  });
});
