import { describe, expect, test } from "vitest";
import { Timetable } from "../../src/triggers/timetable.js";
import { at, ends, eventually, scheduled } from "./office.js";

const HOURLY = { cron: "0 * * * *" };
const DAILY = { cron: "0 8 * * *" };

describe("when the clocks change in Berlin", () => {
  const between = (cron, from, to) =>
    new Timetable("g", { cron, timezone: "Europe/Berlin" }, 0)
      .first(100, Date.parse(from), Date.parse(to))
      .map((time) => new Date(time).toISOString().slice(11, 16));

  test.each([
    ["0 2,14 * * *", ["00:00"], ["01:00"]],
    ["0 1-3 * * *", ["00:00", "02:00"], ["00:00", "01:00"]],
    ["0 */2 * * *", ["00:00"], ["01:00", "02:00"]],
    ["*/30 2 * * *", ["00:00", "00:30"], ["01:00"]],
    ["0 15 2,14 * * SUN", ["00:15"], ["01:00"]],
    ["30 0-23 * * *", ["00:30", "01:30"], ["00:30", "01:30"]],
    ["@hourly", ["00:00", "01:00", "02:00"], ["00:00", "01:00", "02:00"]],
  ])("%s is neither doubled nor left out", (cron, autumn, spring) => {
    expect(between(cron, "2027-10-30T23:59Z", "2027-10-31T02:00Z")).toEqual(autumn);
    expect(between(cron, "2027-03-27T23:59Z", "2027-03-28T02:00Z")).toEqual(spring);
  });
});

describe("a clock that jumps", () => {
  async function visits(schedule, times) {
    const made = await scheduled(schedule);
    for (const time of times) await made.visit(`${time}Z`).then(made.work);
    return { ...made, dates: made.sent.map(({ date }) => date) };
  }

  test("a year ahead and back: the server that is running goes on", async () => {
    const { cadre, slots } = await scheduled(DAILY);
    at("2027-01-04T07:00Z");
    await cadre.serve();
    await cadre.schedules();
    at("2027-01-04T08:00Z");
    await ends(cadre, "digest-20270104T080000Z");
    at("2028-01-04T12:00Z");
    await eventually(async () => expect(await slots()).toHaveLength(20));
    at("2027-01-05T08:00Z");
    await ends(cadre, "digest-20270105T080000Z");
    expect(await slots()).toEqual(["01-05T08:00 started"]);
  });

  test("a year ahead and back: a slot that passed before the restart is made up", async () => {
    const { dates } = await visits(DAILY, ["2027-01-04T07:00", "2028-01-04T12:00", "2027-01-04T08:10"]);
    expect(dates).toEqual(["2027-01-04"]);
  });

  test("a schedule that was first seen while it was ahead still runs", async () => {
    const { dates } = await visits(DAILY, ["2028-01-04T12:00", "2027-01-04T07:00", "2027-01-04T08:00"]);
    expect(dates).toEqual(["2027-01-04"]);
  });

  test("a day ahead and back: the slot that seemed missed runs on its day", async () => {
    const times = ["04T12:00", "05T12:00", "04T12:01", "05T08:00", "06T08:00"];
    const { dates } = await visits(
      DAILY,
      times.map((time) => `2027-01-${time}`),
    );
    expect(dates).toEqual(["2027-01-05", "2027-01-06"]);
  });

  test("a slot that ran early does not run again, though its run has been pruned", async () => {
    const { cadre, visit, work, sent } = await visits(DAILY, ["2027-01-04T12:00", "2027-01-05T08:00"]);
    at("2027-01-05T09:00Z");
    await cadre.run({ graph: "digest" });
    expect(await cadre.prune({ olderThan: "1s" })).toBe(1);
    for (const time of ["04T12:01", "05T08:00"]) await visit(`2027-01-${time}Z`).then(work);
    expect(sent).toHaveLength(2);
  });

  test("after a jump ahead and back, a real stop is still told of", async () => {
    const { visit, notices } = await visits(DAILY, [
      "2027-01-04T07:00",
      "2028-01-04T12:00",
      "2027-01-04T08:00",
    ]);
    await visit("2027-01-05T12:00Z");
    expect(notices().at(-1).slots).toEqual(["2027-01-05T08:00:00.000Z"]);
  });

  test("back to 1970 and forward again: nothing is repeated or said to be missed", async () => {
    const times = [
      "2027-01-04T10:30",
      "2027-01-04T11:00",
      "1970-01-02T00:10",
      "2027-01-04T11:05",
      "2027-01-04T12:00",
    ];
    const { slots, notices, sent } = await visits(HOURLY, times);
    expect(await slots()).toEqual(["01-04T11:00 started", "01-04T12:00 started"]);
    expect([sent.length, notices()]).toEqual([2, []]);
  });
});
