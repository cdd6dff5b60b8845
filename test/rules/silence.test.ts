import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ALLOW, call, mail, office, reader, use, writer } from "../scenarios/setup.js";
import { startSmtp } from "../stand-ins/smtp.js";

const listing = (found: unknown, step: object, rest = {}) =>
  office({
    config: ALLOW,
    tools: [reader("shop.find", () => found)],
    steps: {
      find: use("shop.find"),
      send: mail({ to: "${{ item.to }}" }, { forEach: "steps.find.output.rows", ...step }),
    },
    ...rest,
  });
const rows = [{ to: "a" }, { to: "b" }];

describe("a forEach", () => {
  test.each(["steps.find.output.rows", '${{ steps.find.output.rows | where: "to", "a" }}'])(
    "over %s of a result that was cut short sends nothing",
    async (forEach) => {
      const { start, sent } = await listing({ rows, truncated: true }, { forEach });
      expect((await start()).error.message).toContain("cut short");
      expect(sent).toEqual([]);
    },
  );

  test.each([
    [{ truncated: true }, "${{ steps.find.output.rows | slice: 0, 2 }}", ["Its result was cut short"]],
    [{ has_more: true }, "steps.find.output.rows", ["has more"]],
    [{ nextCursor: "x" }, "steps.find.output.rows", ["has more"]],
    [{ truncated: false, nextCursor: null }, "steps.find.output.rows", []],
  ])("with %j over %s warns of %j", async (marks, forEach, warnings) => {
    const { start, sent } = await listing({ rows, ...marks }, { forEach });
    expect((await start()).warnings).toEqual(warnings.map((words) => expect.stringContaining(words)));
    expect(sent).toEqual(rows);
  });

  test("counts one step for each item that is handed down, also after a pause", async () => {
    const many = Array.from({ length: 20 }, (_, to) => ({ to }));
    const { start, decide, sent } = await listing({ rows: many }, {}, { config: { limits: { steps: 24 } } });
    expect((await decide(await start())).status).toBe("succeeded");
    expect(sent).toHaveLength(20);
    const tight = await listing({ rows: many }, {}, { config: { ...ALLOW, limits: { steps: 15 } } });
    expect((await tight.start()).error.code).toBe("limit_exceeded");
  });
});

test("a model that hands a write the rows of a cut result is warned of", async () => {
  const { cadre } = await office({
    agents: { clerk: { tools: ["shop.*", "post.*"] } },
    tools: [reader("shop.find", () => ({ rows, truncated: true }))],
    script: { clerk: [call("shop.find"), call("post.send", { table: "${{ results.r1.rows }}" }), "Sent."] },
  });
  const { warnings } = await cadre.run({ agent: "clerk", request: "Send them.", yes: true });
  expect(warnings).toEqual([expect.stringContaining("cut short")]);
});

test("a run that has more warnings than it lists says so", async () => {
  const many = Array.from({ length: 103 }, (_, to) => ({ to }));
  const tools = [
    reader("shop.find", () => ({ rows: many })),
    writer("post.send", ({ to }) => `Error: no ${to}`),
  ];
  const { warnings } = await (await listing(null, {}, { tools })).start();
  expect(warnings.at(-1)).toContain("3 more");
});

describe("a once key", () => {
  const unnumbered = {
    rows: [
      { to: "a", invoice: 7 },
      { to: "b", invoice: null },
      { to: "c", invoice: " " },
    ],
  };

  test.each(["remind-${{ item.invoice }}", "${{ run.date }}-${{ item.invoice }}"])(
    "%s fails each item that has no value for it",
    async (once) => {
      const { start, sent } = await listing(unnumbered, { once });
      expect((await start()).error.message).toContain("${{ item.invoice }} is empty");
      expect(sent).toEqual([{ to: "a" }]);
    },
  );

  test("with one empty part among others is warned of when it skips", async () => {
    const twice = {
      rows: [
        { to: "a", invoice: null },
        { to: "a", invoice: null },
      ],
    };
    const { start } = await listing(twice, { once: "${{ item.to }}-${{ item.invoice }}" });
    expect(await start()).toMatchObject({
      status: "succeeded",
      warnings: [expect.stringContaining("skipped")],
    });
  });
});

describe("a recipient whom the mail server refuses", () => {
  async function mailing(fields: object) {
    const smtp = await startSmtp();
    onTestFinished(smtp.close);
    const steps = {
      send: use("mail.send", {
        effects: "required",
        retries: 1,
        with: { subject: "Hi", body: "Hi.", ...fields },
      }),
    };
    const { start } = await office({ env: smtp.env, steps, agents: { clerk: { tools: ["mail.*"] } } });
    return { run: await start({ yes: true }), messages: smtp.messages };
  }

  test("fails the step if nobody else is addressed, and a retry sends no second copy", async () => {
    const { run, messages } = await mailing({ to: "unknown@Example.com", cc: "boss@example.com" });
    expect(run).toMatchObject({ status: "failed", effects: [{ status: "done" }] });
    expect(run.error.message).toMatch(/Sent to boss@example.com. Not sent to unknown@example.com/);
    expect(messages).toHaveLength(1);
  });

  test("is a warning if others got the mail", async () => {
    const { run } = await mailing({ to: "ann@example.com", cc: "unknown@example.com" });
    expect(run).toMatchObject({
      status: "succeeded",
      warnings: [expect.stringContaining("refused unknown@")],
    });
  });
});

describe("a write's answer", () => {
  const answering = async (said: unknown, config = {}) =>
    (await office({ config, tools: [writer("post.send", () => said)], steps: { send: mail() } })).start({
      yes: true,
    });

  test.each([
    "Database error: UNIQUE constraint failed",
    "Error executing tool send: no such user",
    "sqlite3.IntegrityError: NOT NULL",
    "Failed to send the message.",
    "发送失败：用户不存在",
    '{"ok": false}',
    { success: false },
    { error: { code: 7 } },
  ])("%j points to failsWhen", async (said) => {
    expect((await answering(said)).warnings).toEqual([expect.stringContaining("failsWhen")]);
  });

  test.each([
    "Created issue #7: Error: cannot log in",
    "No error: all sent",
    "0 errors",
    { id: 1, error: null },
  ])("%j does not", async (said) => expect((await answering(said)).warnings).toEqual([]));

  test("is left to failsWhen where that is set", async () => {
    const config = { tools: { "post.send": { failsWhen: "^Database error" } } };
    expect((await answering("Database error: locked", config)).status).toBe("failed");
    expect((await answering("Error: page created", config)).warnings).toEqual([]);
  });
});

describe("a condition", () => {
  test.each([
    ["steps.q.output", "no", 0],
    ["steps.q.output", "NO", 0],
    ["steps.q.output", "No.", 0],
    ["steps.q.output", "否", 0],
    ["steps.q.output", "yes", 1],
    ["steps.q.output", "November", 1],
    ["not steps.q.output", "no", 1],
    ["true and steps.q.output", "no", 0],
    ['steps.q.output == "no"', "no", 1],
  ])("%s on the answer %j sends %i", async (condition, answer, mails) => {
    const steps = { q: { ask: "Send?" }, send: mail({}, { if: condition }) };
    const { start, decide, sent } = await office({ config: ALLOW, steps });
    await decide(await start(), { action: "answer", answer });
    expect(sent).toHaveLength(mails);
  });

  test("takes Norway for a country", async () => {
    const { start, sent } = await listing({ rows: [{ to: "NO" }] }, { if: "item.to" });
    await start();
    expect(sent).toEqual([{ to: "NO" }]);
  });
});

describe("redaction", () => {
  const closing = (env: object) => listing({ rows: [{ to: "PLATFORM-12" }] }, {}, { env });

  test("leaves a project's key alone", async () => {
    const { start, sent } = await closing({ JIRA_PROJECT_KEY: "PLATFORM" });
    await start();
    expect(sent).toEqual([{ to: "PLATFORM-12" }]);
  });

  test("still hides a key of that name that is no word", async () => {
    const env = { STATS_PROJECT_KEY: "phc_8f3KqZ01xY7w" };
    const { start } = await office({
      env,
      tools: [reader("shop.key", () => env.STATS_PROJECT_KEY)],
      steps: { key: use("shop.key") },
    });
    expect((await start()).output).toBe("[secret]");
  });

  test("alters a write only if a person agrees, and the run says so", async () => {
    const { start, decide, sent } = await closing({ JIRA_TOKEN: "PLATFORM" });
    const run = await start({ yes: true });
    expect(run.pending[0].reason).toContain('"to" holds [secret]');
    expect(sent).toEqual([]);
    expect((await decide(run)).warnings).toEqual([expect.stringContaining("[secret]")]);
  });
});

test("a tool that a restarted server declares as a write is not called as a read", async () => {
  const server = { args: [join(import.meta.dirname, "ledger.mjs"), "stdio"] };
  const { start, dir, served } = await office({ server, steps: { peek: use("depot.peek") } });
  expect((await start()).status).toBe("succeeded");
  writeFileSync(join(dir, "writes"), "");
  const pid = Number(readFileSync(join(dir, "pids"), "utf8"));
  process.kill(pid, "SIGKILL");
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 20_000);
  expect((await start()).pending).toMatchObject([{ kind: "approval", tool: "depot.peek" }]);
  expect(served()).toHaveLength(1);
});
