import { expect, test } from "vitest";
import { calendarOf } from "../../src/core/periods.js";
import { expand } from "../../src/core/references.js";
import { company } from "../company.js";

test("names the periods around a day, across a year's end and a leap day", () => {
  expect(calendarOf("2027-01-03")).toMatchObject({
    yesterday: "2027-01-02",
    thisWeek: "2026-W53",
    thisWeekStart: "2026-12-28",
    thisWeekEnd: "2027-01-03",
    lastWeekStart: "2026-12-21",
    nextWeek: "2027-W01",
    lastMonth: "2026-12",
    lastMonthEnd: "2026-12-31",
    lastQuarter: "2026-Q4",
    lastQuarterStart: "2026-10-01",
    thisQuarterEnd: "2027-03-31",
    lastYear: "2026",
    nextYearStart: "2028-01-01",
  });
  expect(calendarOf("2028-03-31")).toMatchObject({ lastMonthEnd: "2028-02-29", nextMonth: "2028-04" });
  expect(calendarOf("2024-12-30").thisWeek).toBe("2025-W01");
});

test("moves a date by days and by months", () => {
  const liquid = (expression) => expand(`\${{ ${expression} }}`, {}, "person");
  expect(liquid('"2027-01-05" | plus_days: -30')).toBe("2026-12-06");
  expect(liquid('"2027-03-31" | plus_months: -1')).toBe("2027-02-28");
  expect(liquid('"2027-01" | plus_months: -13')).toBe("2025-12");
  expect(() => liquid('"soon" | plus_days: 1')).toThrow("plus_days needs a date");
  expect(() => liquid('"2027-01-05" | plus_days: 1.5')).toThrow("a whole number");
});

test("takes the periods from the slot's date in its zone", async () => {
  const graphs = (template) => [{ name: "g", steps: { a: { template } } }];
  const { cadre } = await company({}, { graphs: graphs("${{ run.lastMonth }} ${{ run.lastMonthEnd }}") });
  const at = async (timezone) =>
    (await cadre.run({ graph: "g", slot: { at: "2026-12-31T17:00:00Z", timezone } })).output;
  expect([await at("Asia/Shanghai"), await at("Europe/Berlin")]).toEqual([
    "2026-12 2026-12-31",
    "2026-11 2026-11-30",
  ]);
  await expect(company({}, { graphs: graphs("${{ run.lastMonth.end }}") })).rejects.toThrow(
    "run.lastMonthEnd",
  );
});
