import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { AGENTS, call } from "../company.js";
import { startService } from "../stand-ins/service.js";
import { APPROVE, firm, PEOPLE, send, waitUntil } from "./firm.js";

async function open(link: string, fields?: string[][]) {
  const response = await fetch(link, fields && { method: "POST", body: new URLSearchParams(fields) });
  const text = await response.text();
  return { status: response.status, text, id: /name="id" value="(.+?)"/.exec(text)?.[1] };
}

/** Opens the page, and sends one of its forms. */
const submit = async (link: string, fields: Record<string, string>, more: string[][] = []) =>
  open(link, [...Object.entries({ id: (await open(link)).id, ...fields }), ...more]);

const secretOf = (link: string) => link.split("/").at(-1);

async function standIn(reply: (request: any) => object) {
  const service = await startService(reply);
  onTestFinished(() => service.close());
  return service;
}

test("each approver gets a link of their own, which decides nothing on GET and works once", async () => {
  const hook = await standIn(() => ({}));
  const { cadre, dir, sent, smtp, serve, linkFor, reaches, mailsTo } = await firm({
    rule: { approvers: ["finance"] },
    config: { notify: { mail: ["ops@example.com"], webhook: hook.url } },
  });
  await serve();
  const run = await cadre.run({ graph: "pay" });
  const [cfo, clerk] = [await linkFor("cfo"), await linkFor("clerk")];
  expect(cfo).not.toBe(clerk);
  await waitUntil(() => [mailsTo("ops").length, hook.requests.length]).toEqual([1, 1]);
  expect(smtp.messages.map(({ recipients }) => recipients.length)).toEqual([1, 1, 1]);
  expect(mailsTo("cfo")[0].text).not.toContain("Pay 40.");
  const store = readdirSync(join(dir, ".cadre"), { withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = store.map(({ name }) => readFileSync(join(dir, ".cadre", name), "latin1"));
  expect(JSON.stringify([mailsTo("ops"), hook.requests, await cadre.show(run.id), stored])).not.toContain(
    "cadrelink",
  );

  const page = await open(`${cfo}?action=approve&id=${run.pending[0].id}`);
  expect(page.text).toMatch(/post\.send.*ann.*Pay 40\./s);
  expect((await cadre.show(run.id)).decisions).toEqual([]);
  expect((await submit(cfo, APPROVE)).status).toBe(200);
  await reaches(run.id, { output: "cfo", decisions: [{ by: "cfo", claimed: false }] });
  for (const link of [cfo, clerk]) {
    const spent = await open(link, Object.entries({ ...APPROVE, id: page.id }));
    expect([spent.status, spent.text]).toEqual([409, expect.stringContaining("cfo has already decided")]);
  }
  expect(sent).toHaveLength(1);
});

test("a link opens its one item, and nothing else", async () => {
  const { cadre, serve, linkFor } = await firm();
  const { api } = await serve();
  await cadre.run({ graph: "sign" });
  const link = await linkFor("cfo");
  const other = await cadre.run({ graph: "pay" });
  const [{ id }] = other.pending;
  expect((await open(link, Object.entries({ ...APPROVE, id }))).status).toBe(409);
  await expect(cadre.decide(id, APPROVE, { link: secretOf(link) })).rejects.toMatchObject({
    code: "forbidden",
  });
  expect((await api(secretOf(link), "/api/pending")).status).toBe(401);
  expect((await open(link.slice(0, -1))).status).toBe(404);
  expect((await open(`${link}/files/0`)).status).toBe(404);
  expect((await submit(link, { action: "answer", answer: "maybe" })).status).toBe(400);
  expect(
    (await submit(link, { action: "answer", answer: "x".repeat(5e6) }).catch(() => ({ status: 413 }))).status,
  ).toBe(413);
  await cadre.people.revoke("cfo");
  expect((await open(link)).status).toBe(404);
  expect((await cadre.runs({ status: "waiting" })).length).toBe(2);
});

test("the approver asks for a change in a batch, and signs all but one row by the next link", async () => {
  const script = { mailer: [call("post.send", { subject: "A reminder" })] };
  const { cadre, sent, serve, linkFor, reaches } = await firm({ script });
  await serve();
  const { id } = await cadre.run({ graph: "batch" });
  const first = await linkFor("cfo");
  await submit(first, { action: "revise", feedback: "A softer subject." });
  const second = await linkFor("cfo", 2);
  expect((await open(first)).status).toBe(409);
  expect((await open(second)).text).toMatch(/A softer subject\..*A reminder/s);
  expect((await submit(second, APPROVE)).text).toContain("Tick at least one");
  const [ann, , cy] = (await cadre.show(id)).pending[0].items.map((row) => ["row", row.id]);
  await submit(second, APPROVE, [ann, cy]);
  await reaches(id, { status: "succeeded" });
  expect(sent.map(({ to, subject }) => `${to}: ${subject}`).sort()).toEqual([
    "ann: A reminder",
    "cy: A reminder",
  ]);
});

test("what a model or a tool wrote stays text on the page", async () => {
  const text = "</dd><script>alert(1)</script> 12\u202e34";
  const { cadre, serve, linkFor } = await firm({
    graphs: [{ name: "odd", steps: { send: send({ text }) } }],
  });
  await serve();
  await cadre.run({ graph: "odd" });
  expect((await open(await linkFor("cfo"))).text).toContain(
    "&lt;script&gt;alert(1)&lt;/script&gt; 12\\u202e34",
  );
});

test("an expired link decides nothing, and can be replaced once", async () => {
  const { cadre, serve, linkFor, mailsTo } = await firm({ config: { links: { expireAfter: "50ms" } } });
  await serve();
  const run = await cadre.run({ graph: "pay" });
  const link = await linkFor("cfo");
  await waitUntil(async () => (await open(link)).status).toBe(410);
  expect((await open(link, Object.entries({ ...APPROVE, id: run.pending[0].id }))).status).toBe(410);
  for (const _ of [1, 2, 3]) await open(link, [["action", "renew"]]);
  expect(await linkFor("cfo", 2)).not.toBe(link);
  await cadre.close();
  expect(mailsTo("cfo")).toHaveLength(2);
});

test("reminds the approver, and escalates to somebody who can decide only from then on", async () => {
  const { cadre, serve, linkFor, mailsTo, reaches, decide } = await firm({
    graphs: [
      {
        name: "soon",
        steps: { go: { ask: "Go?", approvers: "cfo", remind: "1s", escalate: { after: "2s", to: "ceo" } } },
      },
      {
        name: "later",
        steps: { go: { ask: "Go?", approvers: "clerk", escalate: { after: "1d", to: "ceo" } } },
      },
    ],
  });
  const answer = { action: "answer", answer: "Yes" };
  await expect(decide(await cadre.run({ graph: "later" }), "ceo", answer)).rejects.toMatchObject({
    code: "forbidden",
  });
  const { id } = await cadre.run({ graph: "soon" });
  await serve();
  const link = await linkFor("ceo");
  await linkFor("cfo", 2);
  expect([mailsTo("cfo")[1].subject, mailsTo("ceo")[0].subject]).toEqual([
    "[Cadre] Reminder: Your answer is needed for soon",
    "[Cadre] Escalated: Your answer is needed for soon",
  ]);
  await submit(link, answer);
  await reaches(id, { output: "Yes", decisions: [{ by: "ceo" }] });
  expect(mailsTo("clerk")).toHaveLength(1);
});

test("sends a direct message on Slack, and tries again when Slack refuses", async () => {
  const slack = await standIn(() => ({ body: { ok: true } }));
  slack.failNext({ body: { ok: false, error: "internal_error" } });
  const { cadre, serve, reaches } = await firm({
    config: { people: { ...PEOPLE, cfo: { slack: "U012AB3CD" } } },
    env: { SLACK_BOT_TOKEN: "xoxb-test-token", SLACK_API_URL: slack.url },
  });
  await serve();
  const { id } = await cadre.run({ graph: "sign" });
  await reaches(id, { notices: [{ channel: "slack", to: "cfo", status: "sent", tries: 2 }] });
  const { url, headers, json } = slack.requests[1];
  expect([url.pathname, headers.authorization]).toEqual(["/chat.postMessage", "Bearer xoxb-test-token"]);
  expect(json).toMatchObject({ channel: "U012AB3CD", unfurl_links: false });
  await submit(/<(http\S+)\|/.exec(json.text)[1], { action: "answer", answer: "sign" });
  await reaches(id, { output: "cfo: sign" });
});

test("hides links and tokens from what agents read, and saves an unsent link where they cannot read", async () => {
  let mailbox = "";
  const tools = [{ name: "post.read", description: "Reads mail.", readOnly: true, run: () => mailbox }];
  const script = { mailer: [call("post.read"), "Read."] };
  const config = { links: { url: "https://cadre.example.com/ops/" } };
  const { cadre, dir, model, as, reaches } = await firm({
    tools,
    script,
    config,
    env: { SMTP_HOST: "" },
  } as any);
  await reaches((await cadre.run({ graph: "pay" })).id, { notices: [{ status: "saved" }] });
  expect(existsSync(join(dir, "outbox"))).toBe(false);
  const [name] = readdirSync(join(dir, ".cadre/outbox"));
  mailbox = readFileSync(join(dir, ".cadre/outbox", name), "utf8").replaceAll("=\r\n", "");
  expect(mailbox).toContain("https://cadre.example.com/ops/decide/cadrelink");
  mailbox += (await as("cfo")).token;
  await cadre.run({ agent: "mailer", request: "Read the mail." });
  expect(JSON.stringify(model.requests)).toContain("/decide/[secret]");
  expect(JSON.stringify(model.requests)).not.toMatch(/cadre(link|token)/);
});

test("serves a call's file as it was when it was asked about, to its approver alone, and no private file", async () => {
  const attachments = ["pack.txt", ".env"];
  const { cadre, dir, as, serve, linkFor } = await firm({
    graphs: [{ name: "pack", steps: { send: send({ attachments }) } }],
    files: { "pack.txt": "Balance: 12", ".env": "A=1" },
  } as any);
  const { server } = await serve();
  const { pending } = await cadre.run({ graph: "pack" });
  const link = await linkFor("cfo");
  writeFileSync(join(dir, "pack.txt"), "Balance: 99");
  expect((await open(link)).text).toMatch(/>pack\.txt<\/a>.*\.env <span class="muted">is private/s);
  expect([(await open(`${link}/files/0`)).text, (await open(`${link}/files/1`)).status]).toEqual([
    "Balance: 12",
    404,
  ]);
  const fetchAs = async (name: string) =>
    fetch(`${server.url}/api/pending/${pending[0].id}/files/0`, {
      headers: { Authorization: `Bearer ${(await as(name)).token}` },
    });
  expect([await (await fetchAs("cfo")).text(), (await fetchAs("ceo")).status]).toEqual(["Balance: 12", 404]);
});

test("a question comes with the files of the steps that it needs", async () => {
  const steps = {
    pack: { agent: "writer", tool: "report.write", with: { title: "The pack", body: "Balance: 12" } },
    sign: { needs: "pack", ask: "Sign off?", approvers: "cfo" },
  };
  const [director, ...others] = AGENTS;
  const { cadre, serve, linkFor } = await firm({
    agents: [
      { ...director, team: [...director.team, "writer"] },
      ...others,
      { name: "writer", description: "Writes.", tools: ["report.write"] },
    ],
    graphs: [{ name: "close", steps }],
  } as any);
  await serve();
  expect((await cadre.run({ graph: "close", yes: true })).status).toBe("waiting");
  expect((await open(`${await linkFor("cfo")}/files/0`)).text).toContain("Balance: 12");
});

test("a rehearsal tells no approver", async () => {
  const { cadre, smtp } = await firm();
  for (const graph of ["sign", "pay"]) await cadre.run({ graph, dryRun: true });
  await cadre.close();
  expect(smtp.messages).toEqual([]);
});

test("check says when links could not be opened from a phone", async () => {
  const { cadre, reopen, smtp } = await firm();
  const withUrl = (CADRE_URL: string) => reopen({ env: { ...smtp.env, CADRE_URL } });
  expect((await cadre.check()).warnings.join()).toContain("Set links.url");
  expect((await (await withUrl("https://cadre.example.com")).check()).warnings.join()).not.toContain(
    "links.url",
  );
  const savingMail = await reopen({ env: { ...smtp.env, SMTP_HOST: " " } });
  expect((await savingMail.check()).warnings.join()).not.toContain("links.url");
  await expect(withUrl("cadre.example.com")).rejects.toThrow("CADRE_URL is no address");
});
