import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { startModelServer } from "../stand-ins/model.js";
import { office } from "./setup.js";

const PATIENT = { timeout: 30_000 };
const at = (time: string) => vi.setSystemTime(new Date(time));

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  at("2027-03-27T22:30Z");
});
afterEach(() => void vi.useRealTimers());

/** Each call costs ten cents, and each run of the graph makes three, one after another. */
async function capped(cap: object, price: object | null = { input: 10_000, output: 0 }) {
  const [server, hook] = [await startModelServer(() => "Hello."), await startModelServer(() => "")];
  onTestFinished(() => Promise.all([server.close(), hook.close()]).then(() => {}));
  const configOf = (spendingCap: object) => ({
    models: { default: { model: "stand-in", baseUrl: server.url, ...(price && { price }) } },
    spendingCap: { timezone: "Europe/Berlin", ...spendingCap },
    notify: { webhook: hook.url },
  });
  const steps = { say: { prompt: "Greet.", forEach: [1, 2, 3], concurrency: 1 } };
  const made = await office({ steps, config: configOf(cap), models: {} });
  const setCap = (cap: object) => writeFileSync(join(made.dir, "cadre.yaml"), JSON.stringify(configOf(cap)));
  return { ...made, calls: server.requests, notices: hook.requests, setCap };
}

test("the runs of two processes park at the day's cap, send one notice, and go on at local midnight", async () => {
  const { cadre, reopen, start, calls, notices } = await capped({ day: 0.4 });
  expect(await start()).toMatchObject({ status: "succeeded" });
  const other = await reopen();
  const waiting = [await other.run({ graph: "job" }), await start()];
  for (const run of waiting)
    expect(run).toMatchObject({
      status: "waiting",
      wakeAt: "2027-03-27T23:00:00.000Z",
      parked: [{ cause: "spending_cap", source: "spending cap of $0.4 for 2027-03-27" }],
    });
  expect(calls).toHaveLength(4);
  await other.close();

  at("2027-03-27T23:00Z");
  expect(await cadre.resume(waiting[0].id)).toMatchObject({ status: "succeeded" });
  expect(await cadre.spending()).toMatchObject({
    today: { date: "2027-03-28", costUsd: 0.2, capUsd: 0.4, reached: false },
    month: { month: "2027-03", modelCalls: 6, costUsd: 0.6 },
    days: [
      { date: "2027-03-27", modelCalls: 4, inputTokens: 40, costUsd: 0.4 },
      { date: "2027-03-28", modelCalls: 2 },
    ],
  });
  await cadre.close();
  expect(notices.map(({ body }) => body.text)).toEqual([expect.stringContaining("`spendingCap.day`")]);
});

test("a month's cap outlasts the day, and a server goes on as soon as it is raised", async () => {
  const { cadre, start, calls, setCap } = await capped({ day: 5, month: 0.2 });
  const { id } = await start();
  at("2027-03-29T12:00Z");
  expect(await cadre.resume(id)).toMatchObject({ status: "waiting" });
  const onProblem = vi.fn();
  await cadre.serve({ onProblem });
  await expect
    .poll(() => onProblem.mock.calls, PATIENT)
    .toEqual([[expect.stringContaining("$0.2 for 2027-03")]]);
  expect(calls).toHaveLength(2);
  setCap({ month: 1 });
  await expect.poll(() => cadre.show(id), PATIENT).toMatchObject({ status: "succeeded" });
});

test("spending is kept with no cap, through a prune, and can be read for any days", async () => {
  const { cadre, start, reopen } = await capped({});
  await start();
  await cadre.close();
  at("2027-05-02T12:00Z");
  const later = await reopen();
  await later.run({ graph: "job" });
  expect(await later.prune({ olderThan: "1d" })).toBe(1);
  expect((await later.spending()).days).toMatchObject([{ date: "2027-05-02", costUsd: 0.3 }]);
  expect(await later.spending({ from: "2027-01-01", to: "2027-04-30" })).toMatchObject({
    days: [{ date: "2027-03-27", costUsd: 0.3 }],
    month: { costUsd: 0.3 },
  });
  await expect(later.spending({ from: "March" })).rejects.toMatchObject({ code: "invalid_call" });
});

test("a run warns of a model that the cap cannot count, and a wrong zone is refused", async () => {
  const { start, setCap, cadre } = await capped({ day: 1 }, null);
  expect((await start()).warnings).toEqual([expect.stringContaining("does not count its calls")]);
  setCap({ day: 1, timezone: "Europe/Berln" });
  await expect(cadre.reload()).rejects.toThrow("Europe/Berlin");
});
