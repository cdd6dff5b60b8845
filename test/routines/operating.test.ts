import { expect, test } from "vitest";
import { call, company } from "../company.js";
import { at, SEND, scheduled } from "../schedule/office.js";
import { ref } from "./books.js";

const graphs = (steps, rest = {}) => [{ name: "g", permissions: { allow: ["post.*"] }, steps, ...rest }];
const send = (args, rest = {}) => ({ ...SEND, with: args, ...rest });

test("a rehearsal reads, captures its writes, waits for nothing, and says what would ask", async () => {
  const steps = {
    stock: { agent: "operations/clerk", tool: "shop.stock" },
    first: send(
      { sku: ref("item.sku"), month: ref("run.lastMonth") },
      { forEach: ref("steps.stock.output") },
    ),
    pause: { needs: "first", wait: "3d" },
    book: send({}, { needs: "pause" }),
    last: {
      agent: "communications/mailer",
      steps: {
        a: { tool: "post.send" },
        b: { tool: "post.send", with: { id: ref("steps.a.output.mail.id"), file: ref("steps.a.files[0]") } },
      },
      needs: "book",
    },
  };
  const { cadre, sent } = await company({}, { graphs: graphs(steps, { permissions: {} }) });
  const run = await cadre.run({ graph: "g", dryRun: true, now: "2027-01-04" });
  expect(run).toMatchObject({ status: "succeeded", dryRun: true, effects: [], files: [] });
  expect(run.wouldSend.map(({ args }) => args)).toEqual([
    { sku: "A-1", month: "2026-12" },
    { sku: "B-2", month: "2026-12" },
    {},
    {},
    { id: "(mail.id from post.send)", file: expect.stringContaining("(file from post.send)") },
  ]);
  expect([sent, run.warnings]).toEqual([[], [expect.stringContaining("A real run would wait for approval")]]);
});

test("a rehearsal takes no signal, and goes on as if no event or reply came", async () => {
  const steps = {
    ask: send({ to: "ann@example.com" }),
    reply: { wait: { reply: "ask" }, timeout: "1d", default: "silence" },
    paid: { wait: { event: "payment", key: "A" }, timeout: "1d", default: "unpaid" },
  };
  const { cadre } = await company(
    {},
    { graphs: graphs(steps, { output: `${ref("steps.reply.output")}, ${ref("steps.paid.output")}` }) },
  );
  await cadre.signal({ event: "payment", key: "A", data: "paid" });
  expect((await cadre.run({ graph: "g", dryRun: true })).output).toBe("silence, unpaid");
});

test("a rehearsal of a request obeys `deny`, and is no part of its thread", async () => {
  const mailer = ({ messages }) =>
    messages.at(-1).role === "tool"
      ? "Done."
      : call("post.send", { to: messages.at(-1).text.match(/\w+@x/)[0] });
  const config = { permissions: { deny: [{ tool: "post.send", with: { to: "eve@*" } }] } };
  const { cadre, sent, model } = await company({ mailer }, { config });
  const job = { agent: "mailer", thread: "t", dryRun: true };
  expect((await cadre.run({ ...job, request: "Mail ann@x" })).wouldSend).toHaveLength(1);
  expect((await cadre.run({ ...job, request: "Mail eve@x" })).error.code).toBe("denied");
  expect([sent, JSON.stringify(model.requests.at(-1)).includes("ann@x")]).toEqual([[], false]);
});

test.each([{ dryRun: true }, { planOnly: true }])(
  "%j leaves `previous`, `once` and pruning as they were",
  async (trial) => {
    const steps = {
      send: send({ key: ref("inputs.key"), last: ref("previous.output") }, { once: ref("inputs.key") }),
    };
    const { cadre, sent } = await company(
      {},
      { graphs: graphs(steps, { inputs: { key: {} }, output: ref("inputs.key") }) },
    );
    await cadre.run({ graph: "g", inputs: { key: "a" }, id: "real" });
    expect((await cadre.run({ graph: "g", inputs: { key: "a" }, ...trial })).wouldSend ?? []).toEqual([]);
    await cadre.run({ graph: "g", inputs: { key: "b" }, ...trial });
    expect(await cadre.prune({ olderThan: "0s" })).toBe(2);
    expect((await cadre.runs()).map(({ id }) => id)).toEqual(["real"]);
    await cadre.run({ graph: "g", inputs: { key: "b" } });
    expect(sent).toEqual([
      { key: "a", last: null },
      { key: "b", last: "a" },
    ]);
  },
);

test("a run reads the period before its own, also the second time and after pruning", async () => {
  const output = `${ref("run.lastMonth")} after ${ref('previous.output | default: "none" | split: " " | first')}`;
  const { cadre } = await company(
    {},
    { graphs: graphs({ a: { template: output } }, { period: ref("run.lastMonth") }) },
  );
  const on = async (now) => (await cadre.run({ graph: "g", now })).output;
  expect([
    await on("2020-11-01"),
    await on("2020-12-01"),
    await on("2020-12-03"),
    await on("2020-10-01"),
  ]).toEqual(["2020-10 after none", "2020-11 after 2020-10", "2020-11 after 2020-10", "2020-09 after none"]);
  await cadre.prune({ olderThan: "0s" });
  expect([await on("2020-12-04"), await on("2021-01-01")]).toEqual([
    "2020-11 after 2020-10",
    "2020-12 after 2020-11",
  ]);
  await expect(company({}, { graphs: graphs({ a: SEND }, { period: "month" }) })).rejects.toThrow(
    "Name the period",
  );
});

test("with no period, a slot reads the last success before its own time", async () => {
  const { cadre } = await company(
    {},
    { graphs: graphs({ a: { template: `${ref("run.date")}<${ref("previous.output | slice: 0, 10")}` } }) },
  );
  const slot = (day) => cadre.run({ graph: "g", slot: { at: `${day}T08:00:00Z`, timezone: "UTC" } });
  await slot("2020-11-01");
  await slot("2999-01-01");
  const { id } = await slot("2020-12-01");
  expect((await cadre.resume((await cadre.rerun(id)).id)).output).toBe("2020-12-01<2020-11-01");
});

test("a record that comes between a failure and its rerun is reported by the next run", async () => {
  const orders = [];
  const mailed = [];
  let down = false;
  const tools = [
    {
      name: "shop.since",
      description: "Orders.",
      readOnly: true,
      run: ({ since }) =>
        orders
          .filter(({ at }) => at > (since ?? ""))
          .map(({ id }) => id)
          .join(),
    },
    {
      name: "shop.check",
      description: "Checks.",
      readOnly: true,
      run: () => (down ? Promise.reject(new Error("Down.")) : "Up."),
    },
    { name: "post.send", description: "Sends.", readOnly: false, run: ({ ids }) => mailed.push(ids) },
  ];
  const steps = {
    read: { agent: "operations/clerk", tool: "shop.since", with: { since: ref("previous.startedAt") } },
    check: { agent: "operations/clerk", tool: "shop.check", needs: "read" },
    send: send({ ids: ref("steps.read.output") }, { needs: "check" }),
  };
  const { cadre } = await company({}, { tools, graphs: graphs(steps) });
  const comes = (id, hour) => {
    orders.push({ id, at: `2027-01-04T${hour}:00:00.000Z` });
    at(`2027-01-04T${hour}:30:00Z`);
  };
  comes("A", 10);
  down = true;
  const failed = await cadre.run({ graph: "g" });
  comes("B", 11);
  down = false;
  await cadre.resume((await cadre.rerun(failed.id)).id);
  comes("C", 12);
  await cadre.run({ graph: "g" });
  expect(mailed).toEqual(["A", "B,C"]);
});

test("a pause holds slots back, keeps the history, and is not made up for afterwards", async () => {
  const { cadre, visit, work, slots, sent, notices } = await scheduled({
    cron: "0 8 * * *",
    missed: "all",
    catchUp: "9d",
  });
  await visit("2027-01-04T07:00:00Z");
  await visit("2027-01-04T08:00:01Z");
  await work();
  expect(await cadre.routines.pause("digest")).toMatchObject([
    { paused: { since: "2027-01-04T08:00:01.000Z" }, next: [] },
  ]);
  await visit("2027-01-05T08:00:01Z");
  at("2027-01-07T09:00:00Z");
  expect((await cadre.routines.resume("digest"))[0].paused).toBeUndefined();
  await visit("2027-01-08T08:00:01Z");
  await work();
  expect(await slots()).toEqual(["01-04T08:00 started", "01-05T08:00 paused", "01-08T08:00 started"]);
  expect([sent, notices()]).toEqual([[{ date: "2027-01-04" }, { date: "2027-01-08" }], []]);
});

test("a pause ends by itself on its day, in the schedule's zone", async () => {
  const { cadre, visit, work, sent } = await scheduled({ cron: "0 0 * * *", timezone: "Asia/Shanghai" });
  await visit("2027-01-04T07:00:00Z");
  await expect(cadre.routines.pause("digest", { until: "2027-01-04" })).rejects.toThrow("has come already");
  await expect(cadre.routines.pause("digets")).rejects.toThrow('Did you mean "digest"');
  expect((await cadre.routines.pause("digest", { until: "2027-01-06" }))[0].next[0]).toBe(
    "2027-01-05T16:00:00.000Z",
  );
  await visit("2027-01-04T16:00:01Z");
  await visit("2027-01-05T16:00:01Z");
  await work();
  expect(sent).toEqual([{ date: "2027-01-06" }]);
});

test("a backfill runs each slot once and in order, and goes on after the rerun of one that failed", async () => {
  let broken = "2027-01-01";
  const tools = [
    {
      name: "shop.check",
      description: "Checks.",
      readOnly: true,
      run: ({ date }) => (date === broken ? Promise.reject(new Error("Down.")) : date),
    },
  ];
  const steps = {
    check: { agent: "operations/clerk", tool: "shop.check", with: { date: ref("run.date") } },
    send: send({ date: ref("steps.check.output"), after: ref("previous.output") }),
  };
  const { cadre, visit, work, sent } = await scheduled(
    { cron: "0 0 * * *", timezone: "Asia/Shanghai" },
    { steps, output: ref("run.date") },
    { tools },
  );
  await visit("2027-01-02T15:00:00Z");
  await visit("2027-01-02T16:00:01Z");
  await work();
  const range = { from: "2026-12-31", to: "2027-01-09" };
  expect(
    (await cadre.routines.backfill("digest", { from: "2027-01-02", to: "2027-01-02", dryRun: true }))[0]
      .wouldSend,
  ).toHaveLength(1);
  const runs = await cadre.routines.backfill("digest", range);
  expect(runs.map(({ status }) => status)).toEqual(["succeeded", "failed"]);
  broken = "";
  await cadre.resume((await cadre.rerun(runs[1].id)).id);
  await Promise.all([cadre.routines.backfill("digest", range), cadre.routines.backfill("digest", range)]);
  expect(await cadre.routines.backfill("digest", range)).toEqual([]);
  expect(sent).toEqual([
    { date: "2027-01-03", after: null },
    { date: "2026-12-31", after: null },
    { date: "2027-01-01", after: "2026-12-31" },
    { date: "2027-01-02", after: "2027-01-01" },
  ]);
  await expect(cadre.routines.backfill("digest", { from: "2020-01-01" })).rejects.toThrow("over 1000 slots");
  await expect(cadre.routines.backfill("digest", { from: "31.12.2026" })).rejects.toThrow("Write the day as");
});

test("a backfill does not repeat a slot whose run has been pruned, unless it is forced", async () => {
  const { cadre, sent } = await scheduled({ cron: "0 8 * * *" });
  at("2027-01-09T12:00:00Z");
  await cadre.routines.backfill("digest", { from: "2027-01-04", to: "2027-01-06" });
  expect(await cadre.prune({ olderThan: "0s" })).toBe(2);
  const range = { from: "2027-01-05", to: "2027-01-07" };
  await expect(cadre.routines.backfill("digest", range)).rejects.toThrow(
    "from 2027-01-05 to 2027-01-05 may have run",
  );
  await cadre.routines.backfill("digest", { from: "2027-01-03", to: "2027-01-03" });
  await cadre.routines.backfill("digest", { ...range, force: true });
  expect(sent.map(({ date }) => date.slice(8))).toEqual(["04", "05", "06", "03", "05", "07"]);
});

test("a run that is rerun in the next period still closes its own", async () => {
  let down = true;
  const run = () => (down ? Promise.reject(new Error("Down.")) : "Up.");
  const tools = [{ name: "shop.check", description: "Checks.", readOnly: true, run }];
  const closing = {
    period: ref("run.lastMonth"),
    output: `${ref("run.lastMonth")}<${ref("previous.output")}`,
  };
  const steps = { check: { agent: "operations/clerk", tool: "shop.check" } };
  const { cadre } = await company({}, { tools, graphs: graphs(steps, closing) });
  at("2026-12-30T12:00:00Z");
  const failed = await cadre.run({ graph: "g" });
  down = false;
  at("2027-01-02T12:00:00Z");
  await cadre.resume((await cadre.rerun(failed.id)).id);
  expect((await cadre.run({ graph: "g" })).output).toBe("2026-12<2026-11<");
});
