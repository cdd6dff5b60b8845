import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { company } from "../company.js";
import { ends, eventually } from "./office.js";

const greeting = (text) => `steps:\n  say: { template: ${text} }\n`;
const READ = "steps:\n  read: { agent: operations/clerk, tool: shop.stock }\n";
const MAIL = "  send: { agent: communications/mailer, tool: post.send, needs: read }\n";

/** A `shop.stock` that answers only once `open` is called. */
function slowStock() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  const stock = { calls: 0, open, tool: { name: "shop.stock", description: "Stock.", readOnly: true, run } };
  async function run() {
    stock.calls++;
    await opened;
    return "12 anvils";
  }
  return stock;
}

test("carries on runs that were queued before it started, by it, and by another process", async () => {
  const { cadre, reopen } = await company({}, { files: { "graphs/hello.yaml": greeting("Hello") } });
  const before = await cadre.submit({ graph: "hello" });
  await cadre.serve();
  const here = await cadre.submit({ graph: "hello" });
  const elsewhere = await (await reopen()).submit({ graph: "hello" });
  for (const { id } of [before, here, elsewhere]) await ends(cadre, id);
});

test("drives no more runs at once than `concurrency`", async () => {
  const stock = slowStock();
  const { cadre } = await company({}, { files: { "graphs/read.yaml": READ }, tools: [stock.tool] });
  const runs = await Promise.all([1, 2, 3, 4, 5].map(() => cadre.submit({ graph: "read" })));
  await cadre.serve({ concurrency: 2 });
  await eventually(() => expect(stock.calls).toBe(2));
  await eventually(async () => expect(await cadre.runs({ status: "queued" })).toHaveLength(3));
  expect(stock.calls).toBe(2);
  stock.open();
  for (const { id } of runs) await ends(cadre, id);
  expect(stock.calls).toBe(5);
});

test("wakes a run whose wait is over", async () => {
  const files = { "graphs/nap.yaml": "steps:\n  nap: { wait: 1s }\n  up: { template: Up, needs: nap }\n" };
  const { cadre } = await company({}, { files });
  const run = await cadre.run({ graph: "nap" });
  expect(run.status).toBe("waiting");
  await cadre.serve();
  await ends(cadre, run.id);
});

test("on stopping, lets the call in flight finish and leaves the rest to the next server", async () => {
  const stock = slowStock();
  const files = { "graphs/both.yaml": READ + MAIL };
  const { cadre, reopen, sent } = await company({}, { files, tools: [stock.tool] });
  const service = await cadre.serve();
  const { id } = await cadre.submit({ graph: "both", yes: true });
  await eventually(() => expect(stock.calls).toBe(1));
  expect(await service.ready()).toBe(true);
  const stopped = service.stop();
  stock.open();
  await stopped;
  expect([await service.ready(), (await cadre.show(id)).status, sent]).toEqual([false, "queued", []]);
  await (await reopen()).serve();
  await ends(cadre, id);
  expect([stock.calls, sent.length]).toEqual([1, 1]);
});

test("picks up an edit, and keeps the last good files through a broken one", async () => {
  const { cadre, dir } = await company({}, { files: { "graphs/hello.yaml": greeting("One") } });
  const problems: string[] = [];
  const service = await cadre.serve({ onProblem: (message) => problems.push(message) });
  const edit = (text) => writeFileSync(join(dir, "graphs/hello.yaml"), text);
  const says = async () => (await cadre.run({ graph: "hello" })).output;

  edit(greeting("Two"));
  await eventually(async () => expect(await says()).toBe("Two"));
  edit("steps:\n  say: { tempalte: Three }\n");
  await eventually(() => expect(service.problem).toContain("graphs/hello.yaml:2"));
  expect(await says()).toBe("Two");
  edit(greeting("Four"));
  await eventually(() => expect(service.problem).toBeUndefined());
  expect(await says()).toBe("Four");
  expect(problems).toEqual([expect.stringContaining("the last good ones stay in use")]);
});

test("refuses a concurrency that would run nothing", async () => {
  const { cadre } = await company();
  await expect(cadre.serve({ concurrency: 0 })).rejects.toThrow("whole number from 1");
});
