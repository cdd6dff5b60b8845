import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { AGENTS, company, plan } from "../company.js";
import { makePlace, onBothStores } from "../store/places.js";

const DAY = 86_400_000;
const wait = { event: "payment", key: "${{ inputs.invoice }}" };
const graphs = [
  { name: "one", inputs: { invoice: {} }, steps: { paid: { wait, timeout: "5d", default: "never" } } },
  { name: "strict", inputs: { invoice: { required: false } }, steps: { paid: { wait, timeout: "5d" } } },
  {
    name: "many",
    inputs: { invoices: { type: "array" } },
    steps: {
      paid: {
        forEach: "inputs.invoices",
        wait: { ...wait, key: "${{ item }}" },
        timeout: "5d",
        default: null,
      },
    },
  },
] as any[];

const skip = (days: number) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY });
afterEach(() => void vi.useRealTimers());

onBothStores("waits for events", (kind) => {
  async function open() {
    const place = await makePlace(kind);
    onTestFinished(place.remove);
    const { cadre, reopen } = await company({}, { graphs, database: place.options.database });
    const start = (invoice: any, graph = "one") => cadre.run({ graph, inputs: { invoice } });
    const pay = (key: any, data?: any, id?: string) => cadre.signal({ event: "payment", key, data, id });
    return { cadre, reopen, start, pay };
  }

  test("a signal ends the waits for its event and key, and no other", async () => {
    const { cadre, reopen, start, pay } = await open();
    const [a, twin, b] = [await start(1001), await start("1001"), await start("1002")];
    expect(a).toMatchObject({
      status: "waiting",
      pending: [],
      waits: [{ step: "paid", event: "payment", key: "1001" }],
    });
    await cadre.signal({ event: "refund", key: "1002" });
    expect(await pay(" 1001 ", { euros: 5 })).toEqual({ status: "delivered", runs: [a.id, twin.id] });
    expect([(await cadre.show(a.id)).status, (await cadre.show(b.id)).status]).toEqual(["queued", "waiting"]);
    expect((await (await reopen()).resume(a.id)).output).toEqual({ euros: 5 });
    expect((await start(1001)).status).toBe("waiting");
  });

  test("early signals are kept in order, each for one wait, and an id counts once", async () => {
    const { start, pay } = await open();
    expect((await pay("A", "first", "x")).status).toBe("kept");
    expect((await pay("A", "again", "x")).status).toBe("duplicate");
    await pay("A", false);
    expect([(await start("A")).output, (await start("A")).output]).toEqual(["first", false]);
    const third = await start("A");
    expect([third.status, (await pay("A", "again", "x")).status]).toEqual(["waiting", "duplicate"]);
    await pay("B");
    skip(31);
    expect((await start("B")).status).toBe("waiting");
  });

  test("the deadline holds whenever the run is taken up", async () => {
    const { cadre, start, pay } = await open();
    const [early, late, strict] = [await start("A"), await start("B"), await start("C", "strict")];
    await pay("A", "in time");
    skip(6);
    expect((await pay("B", "too late")).status).toBe("kept");
    expect([(await cadre.resume(early.id)).output, (await cadre.resume(late.id)).output]).toEqual([
      "in time",
      "never",
    ]);
    expect((await cadre.resume(strict.id)).error?.message).toContain("No event payment for C came within 5d");
  });

  test("each row waits for its own event, and a cancelled run takes none", async () => {
    const { cadre, start, pay } = await open();
    await cadre.cancel((await start("row 3")).id);
    await pay("row 3", 3);
    const invoices = Array.from({ length: 20 }, (_, n) => `row ${n}`);
    const { id, waits } = await cadre.run({ graph: "many", inputs: { invoices } });
    expect(waits).toHaveLength(19);
    await pay("row 17", 17);
    expect((await cadre.resume(id)).waits).toHaveLength(18);
    skip(6);
    expect((await cadre.resume(id)).output).toEqual(invoices.map((_, n) => (n === 3 || n === 17 ? n : null)));
    expect(await cadre.prune({ olderThan: "0s" })).toBe(1);
  });

  test("a mail stays answered, for a later step and for a rerun", async () => {
    const place = await makePlace(kind);
    onTestFinished(place.remove);
    const heard = { wait: { replies: "send" }, timeout: "3d" };
    const send = {
      agent: "communications/mailer",
      tool: "mail.send",
      forEach: ["ann", "bo"],
      with: { to: "${{ item }}@example.com", subject: "Due", body: "Pay?" },
    };
    const { cadre } = await company(
      {},
      {
        graphs: [{ name: "chase", steps: { send, heard, again: { ...heard, needs: "heard" } } }] as any[],
        agents: AGENTS.map((agent) => (agent.name === "mailer" ? { ...agent, tools: ["mail.send"] } : agent)),
        database: place.options.database,
      },
    );
    const { id, waits } = await cadre.run({ graph: "chase", yes: true });
    const reply = (nth: number, data: string) =>
      cadre.signal({ event: "mail.reply", key: waits[nth].key, data });
    await reply(0, "First.");
    await reply(0, "Second.");
    await cadre.resume(id);
    await cadre.cancel(id);
    const rerun = await cadre.resume((await cadre.rerun(id)).id);
    expect(rerun.waits).toHaveLength(1);
    await reply(1, "Other.");
    const { output } = await cadre.resume(rerun.id);
    expect((output as any[]).map(({ reply }) => reply).sort()).toEqual(["First.", "Other."]);
  });

  test("a signal that races its wait, from another connection, is never lost", async () => {
    const { cadre, reopen, start } = await open();
    const other = await reopen();
    const outputs = await Promise.all(
      Array.from({ length: 24 }, async (_, key) => {
        const sending = new Promise((go) => setTimeout(go, key * 4));
        const [run] = await Promise.all([
          start(key),
          sending.then(() => other.signal({ event: "payment", key, data: key })),
        ]);
        return run.status === "succeeded" ? run.output : (await cadre.resume(run.id)).output;
      }),
    );
    expect(outputs).toEqual([...outputs.keys()]);
  });
});

test("bad signals and keys are refused", async () => {
  const { cadre } = await company({}, { graphs });
  const refused = (signal: object) => expect(cadre.signal({ event: "payment", key: "A", ...signal })).rejects;
  await refused({ key: " " }).toMatchObject({ code: "invalid_call" });
  await refused({ dat: 1 }).toThrow('"dat"');
  await refused({ data: "x".repeat(1_000_001) }).toThrow("up to 1 MB");
  expect((await cadre.run({ graph: "one", inputs: { invoice: "A" } })).status).toBe("waiting");
  expect((await cadre.run({ graph: "strict" })).error?.message).toContain("and this is null");
});

test.each([
  [{ wait: { event: "payment" } }, "Write { event: NAME, key: KEY }"],
  [{ wait: { reply: "sned" } }, 'There is no step "sned"'],
  [{ wait: "3d", default: 1 }, "`default` goes with ask"],
  [{ wait: { event: "a", key: "b" }, default: 1 }, "needs a `timeout`"],
])("a wrong wait is refused with the files: %j", async (step, message) => {
  await expect(company({}, { graphs: [{ name: "g", steps: { step } } as any] })).rejects.toThrow(message);
});

test("a model's plan can wait for an event, whose data is never expanded", async () => {
  const steps = [{ id: "paid", wait: { event: "payment", key: "INV-7" }, timeout: "3d", default: null }];
  const { cadre } = await company({ director: [plan(steps)] });
  const { id } = await cadre.run("Tell me when INV-7 is paid.");
  await cadre.signal({ event: "payment", key: "INV-7", data: "${{ run.id }}" });
  expect(await cadre.resume(id)).toMatchObject({ status: "succeeded", output: "${{ run.id }}" });
});
