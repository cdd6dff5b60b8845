import { expect, test } from "vitest";
import { scheduled } from "./office.js";

const HOURLY = { cron: "0 * * * *", missed: "skip" };

test("missed slots are counted across stops and past the history, until they are backfilled", async () => {
  const { cadre, visit } = await scheduled(HOURLY);
  for (const time of ["04T00:30", "04T10:30", "05T06:30"]) await visit(`2027-01-${time}Z`);
  const [{ missed, recent }] = await cadre.schedules();
  expect(missed).toEqual({ count: 30, from: "2027-01-04T01:00:00.000Z", to: "2027-01-05T06:00:00.000Z" });
  expect(recent).toHaveLength(20);

  await cadre.routines.backfill("digest", { from: "2027-01-04" });
  const [after] = await cadre.schedules();
  expect([after.missed, after.recent[0].status]).toEqual([undefined, "succeeded"]);
});

test("a stop too long to count says so", async () => {
  const { cadre, visit } = await scheduled(HOURLY);
  for (const time of ["04T00:30", "14T00:30"]) await visit(`2027-01-${time}Z`);
  expect((await cadre.schedules())[0].missed).toMatchObject({ count: 101, more: true });
});
