import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CadreError } from "../../src/core/errors.js";
import { openStore } from "../../src/store/open.js";
import { startService } from "../stand-ins/service.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { at, ends, eventually, office, SEND, scheduled } from "./office.js";

const READ = { steps: { read: { agent: "operations/clerk", tool: "shop.stock" } } };

/** The graph `digest` fails with this message. */
async function failing(message = "The shop is shut.", graph = {}, options = {}) {
  const run = vi.fn(() => Promise.reject(new Error(message)));
  const tools = [{ name: "shop.stock", description: "Stock.", readOnly: true, run }];
  return { run, ...(await office({ ...READ, ...graph }, { tools, ...options })) };
}

/** As the command does: open, run, close. */
async function command({ reopen }, work = (cadre) => cadre.run({ graph: "digest" })) {
  const cadre = await reopen();
  return work(cadre).finally(() => cadre.close());
}

test("a scheduled run whose model times out on every try fails, and says so", async () => {
  const timedOut = new CadreError("model_unavailable", "No answer in time.", {
    transient: true,
    retryAfterMs: 1,
  });
  const steps = { say: { prompt: "Greet.", retries: 1 } };
  const { cadre, notices, model } = await scheduled(
    { cron: "0 22 * * *" },
    { steps },
    { script: { director: () => timedOut } },
  );
  at("2027-01-04T21:59Z");
  await cadre.serve();
  await cadre.schedules();
  at("2027-01-04T22:00Z");
  const runId = "digest-20270104T220000Z";
  await ends(cadre, runId, "failed");
  await cadre.close();
  expect(model.requests).toHaveLength(2);
  expect(notices()).toMatchObject([
    {
      version: 1,
      event: "failed",
      graph: "digest",
      runId,
      error: { code: "model_unavailable", step: "say" },
    },
  ]);
});

test("two 502s and a 200 are one run and three tries, each with a status of its own", async () => {
  const made = await failing();
  for (const status of [502, 502]) made.hook.failNext({ status });
  const { id } = await command(made);
  expect(made.run).toHaveBeenCalledTimes(1);
  expect(made.hook.requests.map(({ headers }) => headers["idempotency-key"])).toEqual(
    Array(3).fill(made.notices()[0].id),
  );
  expect(await made.cadre.show(id)).toMatchObject({
    status: "failed",
    notices: [{ occasion: "failed", channel: "webhook", status: "sent", tries: 3 }],
  });
});

test("what a command could not deliver is sent later, once, by one of two servers", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const made = await failing();
  for (const fault of [
    { status: 500 },
    { status: 302, headers: { location: "/elsewhere" } },
    "drop" as const,
  ])
    made.hook.failNext(fault);
  const { id } = await command(made);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("was not sent by webhook"), "CadreWarning"]]);
  expect((await made.cadre.show(id)).notices).toMatchObject([{ status: "pending", tries: 3 }]);
  const soon = Date.now();
  await made.visit(new Date(soon).toISOString());
  expect(made.notices()).toHaveLength(3);
  for (const minutes of [1, 60]) await made.visit(new Date(soon + minutes * 60_000).toISOString(), 2);
  expect(made.hook.requests.map(({ url }) => url.pathname)).toEqual(Array(4).fill("/T0KEN-in-the-path"));
  expect(made.run).toHaveBeenCalledTimes(1);
});

test("gives a notice up after its last try, and says so", async () => {
  const made = await failing();
  for (let count = 0; count < 20; count++) made.hook.failNext({ status: 404 });
  const problems: string[] = [];
  const serve = (cadre) => cadre.serve({ onProblem: (message) => problems.push(message) });
  const { id } = await command(made, (cadre) => serve(cadre).then(() => cadre.run({ graph: "digest" })));
  for (let day = 0; day < 10; day++) {
    at(Date.now() + 86_400_000);
    await command(made, serve);
  }
  expect((await made.cadre.show(id)).notices).toMatchObject([{ status: "failed", tries: 11 }]);
  expect([made.notices().length, problems.at(-1)]).toEqual([
    11,
    expect.stringContaining("404. It is given up."),
  ]);
});

test("a process that died between a failure and its notice leaves the notice to the next", async () => {
  const made = await failing();
  const deaf = await made.reopen({ config: { notify: {} } });
  const { id } = await deaf.run({ graph: "digest" });
  await deaf.close();
  const store = await openStore({ dir: made.dir });
  await store.documents.put("notices.owed", `watch ${id}/1`, { version: 1, watch: id });
  expect(made.notices()).toEqual([]);
  await made.visit(new Date().toISOString(), 2);
  expect(made.notices()).toMatchObject([{ event: "failed", runId: id }]);
  expect(await store.documents.list("notices.owed").finally(() => store.close())).toEqual([]);
});

test("tells of each new thing that waits for a person, without its arguments", async () => {
  const send = (to, needs?) => ({ ...SEND, with: { to }, needs });
  const steps = { a: send("private-a"), b: send("private-b"), c: send("private-c", ["a", "b"]) };
  const made = await office({ permissions: {}, steps });
  const { id, pending } = await command(made);
  const approve = (item) =>
    command(made, (cadre) => cadre.decide(item.id, { action: "approve" }).then(() => cadre.resume(id)));
  await command(made, (cadre) => cadre.resume(id));
  await approve(pending[1]);
  expect(made.notices()).toMatchObject([
    { event: "waiting", pending: [{ step: "a/mailer" }, { step: "b/mailer" }] },
  ]);
  expect(made.notices()[0].text).toContain("Nothing has been changed so far.");
  expect(made.notices()[0].text).toContain(`cadre approve ${pending[0].id}`);
  await approve(pending[0]);
  expect(made.notices()[1].pending).toMatchObject([
    { step: "c/mailer", kind: "approval", tool: "post.send" },
  ]);
  expect(JSON.stringify(made.notices())).not.toContain("private");
});

test("says nothing of a success, a timer or a cancellation", async () => {
  const made = await office();
  await command(made);
  const napping = await office({ steps: { nap: { wait: "1h" } } });
  const { id } = await command(napping);
  await command(napping, (cadre) => cadre.cancel(id));
  expect([made.notices(), napping.notices()]).toEqual([[], []]);
});

test("a graph's `notify` takes the place of the organisation's, key by key", async () => {
  const own = await startService(() => ({}));
  onTestFinished(own.close);
  const env = { OWN: own.url.replace("//", "//ada:p%40ss-word@") };
  const moved = await failing("Shut.", { notify: { webhook: "${OWN}" } }, { env });
  const quiet = await failing("Shut.", { notify: { on: ["waiting"] } });
  const unset = await failing("Shut.", { notify: { webhook: "${NOT_SET}" } });
  for (const made of [moved, quiet, unset]) await command(made);
  expect([moved, quiet, unset].flatMap(({ notices }) => notices())).toEqual([]);
  expect(own.requests.map(({ headers }) => headers.authorization)).toEqual([
    `Basic ${btoa("ada:p@ss-word")}`,
  ]);
});

test("mail and webhook are sent apart, hold no secret, and keep a tool's words as text", async () => {
  const smtp = await startSmtp();
  onTestFinished(smtp.close);
  smtp.failNext(451);
  const env = { ...smtp.env, SHOP_TOKEN: "shop-secret-123456" };
  const said = "Bad key shop-secret-123456 <!channel>\n\n[Sign in](https://example.com/x)";
  const made = await failing(said, {}, { env, notify: { mail: "ops@example.com" } });
  await command(made);
  await eventually(() => expect(smtp.messages).toHaveLength(1));
  const [mail] = smtp.messages;
  expect(mail).toMatchObject({ recipients: ["ops@example.com"], subject: "[Cadre] The graph digest failed" });
  expect(mail.html).toContain("[Sign in]");
  expect(made.notices()).toMatchObject([{ text: expect.stringContaining("&lt;!channel&gt;") }]);
  const state = join(made.dir, ".cadre");
  const stored = readdirSync(state, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(state, name), "latin1"));
  expect(stored.join()).toContain("Bad key");
  expect([mail.text, JSON.stringify(made.notices()), ...stored].join()).not.toMatch(/shop-secret|T0KEN/);
});

test("a mail that only reached the outbox is not listed as sent", async () => {
  const made = await failing("Shut.", {}, { notify: { mail: "ops@example.com" } });
  const { id } = await command(made);
  const { notices } = await command(made, (cadre) => cadre.show(id));
  expect(notices).toContainEqual(expect.objectContaining({ channel: "mail", status: "saved" }));
  expect(readdirSync(join(made.dir, "outbox"))).toHaveLength(1);
});

test("a server says that a run failed", async () => {
  const { cadre } = await failing();
  const problems: string[] = [];
  await cadre.serve({ onProblem: (message) => problems.push(message) });
  const { id } = await cadre.submit({ graph: "digest" });
  await eventually(() =>
    expect(problems).toEqual([expect.stringMatching(`${id} failed: .*The shop is shut`)]),
  );
});
