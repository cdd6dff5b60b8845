import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/store/open.js";
import { Timetable } from "../../src/triggers/timetable.js";
import { makePlace, postgresUrl } from "../store/places.js";
import { at, ends, eventually, office, SEND, scheduled } from "./office.js";

const NIGHTLY = { cron: "0 22 * * *" };
const HOURLY = { cron: "0 * * * *" };

test("a server starts a slot's run when its time comes, and calls no model while idle", async () => {
  const steps = { say: { prompt: "Greet." } };
  const { cadre, model } = await scheduled(NIGHTLY, { steps }, { script: { director: ["Hello."] } });
  at("2027-01-04T21:59Z");
  await cadre.serve();
  const [{ next }] = await cadre.schedules();
  expect(next).toEqual([4, 5, 6].map((day) => `2027-01-0${day}T22:00:00.000Z`));
  expect([await cadre.runs(), model.requests]).toEqual([[], []]);
  at("2027-01-04T22:00Z");
  await ends(cadre, "digest-20270104T220000Z");
  expect(model.requests).toHaveLength(1);
});

test("one run a slot, across a restart and across two servers", async () => {
  const { visit, work, sent, slots, notices } = await scheduled(NIGHTLY);
  await visit("2027-01-04T21:00Z", 2);
  await visit("2027-01-04T22:00Z", 2);
  await work();
  await visit("2027-01-04T22:30Z", 2);
  await work();
  expect([sent, await slots(), notices()]).toEqual([[{ date: "2027-01-04" }], ["01-04T22:00 started"], []]);
});

test.skipIf(!postgresUrl)(
  "three servers on PostgreSQL start a slot once, and tell of a miss once",
  async () => {
    const place = await makePlace("postgres");
    onTestFinished(place.remove);
    const { visit, work, sent, slots, notices } = await scheduled(
      NIGHTLY,
      {},
      { database: place.options.database },
    );
    for (const time of ["04T21:00", "04T22:00", "06T09:00"]) await visit(`2027-01-${time}Z`, 3).then(work);
    expect(await slots()).toEqual(["01-04T22:00 started", "01-05T22:00 missed"]);
    expect([sent.length, notices().length]).toEqual([1, 1]);
  },
);

test("a slot that a dead server decided on is started by the next", async () => {
  const { visit, work, sent, dir } = await scheduled(NIGHTLY);
  await visit("2027-01-04T21:00Z");
  const store = await openStore({ dir });
  const [[key]] = await store.documents.list("schedules");
  const slot = { at: Date.parse("2027-01-04T22:00Z"), outcome: "started", runId: "owed", owed: true };
  await store.documents.put("schedules", key, {
    version: 1,
    through: slot.at,
    slots: [slot],
    lastRun: "owed",
  });
  await store.close();
  await visit("2027-01-04T22:05Z", 2);
  await work();
  expect(sent).toHaveLength(1);
});

test("a new schedule makes up nothing, and a clock that is set back repeats nothing", async () => {
  const { visit, work, slots } = await scheduled(HOURLY);
  for (const time of ["10:01", "11:00", "10:30", "11:00"]) await visit(`2027-01-04T${time}Z`).then(work);
  expect(await slots()).toEqual(["01-04T11:00 started"]);
});

describe("slots that passed while no server ran", () => {
  test("one that is a minute old is made up", async () => {
    const { visit, work, sent } = await scheduled(NIGHTLY);
    await visit("2027-01-04T21:59Z");
    await visit("2027-01-04T22:01Z").then(work);
    expect(sent).toHaveLength(1);
  });

  test("one outside the catch-up window is recorded and told once, and not run", async () => {
    const schedule = { cron: "0 8 * * *", timezone: "Europe/Berlin", catchUp: "1h" };
    const { visit, cadre, slots, notices } = await scheduled(schedule);
    await visit("2027-01-04T06:59Z");
    await visit("2027-01-04T18:00Z", 2);
    await visit("2027-01-04T18:30Z");
    expect([await cadre.runs(), await slots()]).toEqual([[], ["01-04T07:00 missed"]]);
    expect(notices()).toMatchObject([
      { event: "missed", graph: "digest", slots: ["2027-01-04T07:00:00.000Z"] },
    ]);
    expect(notices()[0].text).toContain("at 2027-01-04 08:00:00 (Europe/Berlin)");
  });

  test.each([
    ["latest", ["missed", "missed", "missed", "started"]],
    ["all", ["missed", "started", "started", "started"]],
    ["skip", ["missed", "missed", "missed", "missed"]],
  ])("missed: %s", async (missed, outcomes) => {
    const { visit, work, slots, sent, notices } = await scheduled({ ...HOURLY, missed, catchUp: "3h" });
    await visit("2027-01-04T09:30Z");
    for (let turn = 0; turn < 3; turn++) await visit("2027-01-04T13:10Z").then(work);
    expect(await slots()).toEqual(outcomes.map((outcome, index) => `01-04T1${index}:00 ${outcome}`));
    expect(sent).toHaveLength(outcomes.filter((outcome) => outcome === "started").length);
    expect(notices()).toHaveLength(1);
  });

  test("a year of seconds gives one run and one notice", async () => {
    const { visit, cadre, slots, notices } = await scheduled({ cron: "* * * * * *" });
    await visit("2027-01-01T00:00Z");
    await visit("2028-01-01T00:00Z");
    expect(await cadre.runs()).toMatchObject([{ id: "digest-20280101T000000Z" }]);
    expect(await slots()).toHaveLength(20);
    expect(notices()).toMatchObject([
      { text: expect.stringContaining("from 2027-01-01 00:00:01 to 2027-12-31 23:59:59") },
    ]);
    expect(notices()[0].text).toContain('cadre schedules backfill "digest" --from 2027-01-01');
  });

  test("a schedule that was taken out and put back has missed nothing", async () => {
    const { cadre, dir, slots, visit } = await scheduled(HOURLY);
    const file = join(dir, "graphs/digest.yaml");
    const written = readFileSync(file);
    at("2027-01-04T09:30Z");
    const service = await cadre.serve();
    const store = await openStore({ dir });
    await eventually(async () => expect(await store.documents.list("schedules")).toHaveLength(1));
    writeFileSync(file, JSON.stringify({ steps: { send: SEND } }));
    await eventually(async () => expect(await store.documents.list("schedules")).toEqual([]));
    await Promise.all([service.stop(), store.close()]);
    writeFileSync(file, written);
    await cadre.reload();
    await visit("2027-02-04T09:30Z");
    expect(await slots()).toEqual([]);
  });
});

describe("a slot that comes while the last run is unfinished", () => {
  test.each([
    ["skip", "skipped", "skipped"],
    ["queue", "queued", "started"],
    ["allow", "started", "started"],
  ])("overlap: %s", async (overlap, atFirst, afterwards) => {
    const { visit, work, slots, notices } = await scheduled({ ...HOURLY, overlap });
    for (const time of ["09:30", "10:00", "11:00"]) await visit(`2027-01-04T${time}Z`, 2);
    expect(await slots()).toEqual(["01-04T10:00 started", `01-04T11:00 ${atFirst}`]);
    await work();
    await visit("2027-01-04T11:20Z", 2);
    expect([await slots(), notices()]).toEqual([["01-04T10:00 started", `01-04T11:00 ${afterwards}`], []]);
  });

  test("a run that waits for a person, and so holds the schedule up, is told of once", async () => {
    const { visit, work, notices } = await scheduled(HOURLY, { permissions: {}, notify: { on: "missed" } });
    for (const time of ["09:30", "10:00", "11:00", "12:00"]) await visit(`2027-01-04T${time}Z`).then(work);
    expect(notices()).toMatchObject([
      { text: expect.stringContaining("cadre show digest-20270104T100000Z") },
    ]);
  });
});

describe("times", () => {
  const slots = (cron, timezone, from, count = 3) =>
    new Timetable("g", { cron, timezone }, 0)
      .first(count, Date.parse(from))
      .map((time) => new Date(time).toISOString().slice(5, 16));

  test("the slot and `run.date` are in the schedule's zone, also for a run made up the next day", async () => {
    const schedule = { cron: "0 0,13 * * *", timezone: "Pacific/Auckland", catchUp: "12h" };
    const { visit, work, sent, slots } = await scheduled(schedule);
    for (const time of ["04T10:00", "04T11:00", "05T10:59"]) await visit(`2027-01-${time}Z`).then(work);
    expect(await slots()).toEqual(["01-04T11:00 started", "01-05T00:00 started"]);
    expect(sent).toEqual([{ date: "2027-01-05" }, { date: "2027-01-05" }]);
  });

  test.each([
    ["the hour that is left out runs as the clocks change", "03-28", "01:00"],
    ["the hour that comes twice runs the first time", "10-31", "00:30"],
  ])("02:30 in Oslo: %s", async (_name, day, expected) => {
    const { visit, work, slots } = await scheduled({ cron: "30 2 * * *", timezone: "Europe/Oslo" });
    for (const time of ["00:00", "00:30", "01:00", "01:30", "02:30"])
      await visit(`2027-${day}T${time}Z`).then(work);
    expect(await slots()).toEqual([`${day}T${expected} started`]);
  });

  test("an hourly schedule keeps its pace through both changes", () => {
    expect(slots("0 * * * *", "Europe/Oslo", "2027-10-30T23:30Z")).toEqual([
      "10-31T00:00",
      "10-31T01:00",
      "10-31T02:00",
    ]);
    expect(slots("0 * * * *", "Europe/Oslo", "2027-03-27T23:30Z")).toEqual([
      "03-28T00:00",
      "03-28T01:00",
      "03-28T02:00",
    ]);
  });

  test("L is each month's last day, LW its last weekday, and 31 only the months that have one", () => {
    expect(slots("0 9 L * *", "UTC", "2028-02-01")).toEqual(["02-29T09:00", "03-31T09:00", "04-30T09:00"]);
    expect(slots("0 9 LW * *", "UTC", "2028-04-01", 1)).toEqual(["04-28T09:00"]);
    expect(slots("0 9 31 * *", "UTC", "2028-02-01", 2)).toEqual(["03-31T09:00", "05-31T09:00"]);
  });
});

test("each schedule runs with its own inputs, at the same time too", async () => {
  const schedule = ["ada", "bo"].map((to) => ({ ...NIGHTLY, timezone: "UTC", inputs: { to } }));
  const steps = { send: { ...SEND, with: { to: "${{ inputs.to }}" } } };
  const { visit, work, sent } = await office({ on: { schedule }, inputs: { to: {} }, steps });
  await visit("2027-01-04T21:00Z");
  await visit("2027-01-04T22:00Z", 2).then(work);
  expect(sent.map(({ to }) => to).sort()).toEqual(["ada", "bo"]);
});

test("`previous` is the last success, so a failed run loses nothing", async () => {
  const run = vi.fn(({ since }) => `after ${since}`);
  const tools = [{ name: "shop.stock", description: "News.", readOnly: true, run }];
  const given = { since: "${{ previous.startedAt | default: 'ever' }}", last: "${{ previous.output }}" };
  const steps = { read: { agent: "operations/clerk", tool: "shop.stock", with: given } };
  const { visit, work } = await scheduled(NIGHTLY, { steps }, { tools });
  await visit("2027-01-04T21:00Z");
  await visit("2027-01-04T22:00Z").then(work);
  run.mockRejectedValueOnce(new Error("Down."));
  for (const day of [5, 6]) await visit(`2027-01-0${day}T22:00Z`).then(work);
  const later = { since: "2027-01-04T22:00:00.000Z", last: "after ever" };
  expect(run.mock.calls.map(([args]) => args)).toEqual([{ since: "ever", last: null }, later, later]);
});
