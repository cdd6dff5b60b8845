import fc from "fast-check";
import { expect, test } from "vitest";
import { cronOf, inWords, timingOf } from "../../src/console/routines/timing.js";
import { cronFault } from "../../src/org/graphs.js";

test("whatever is chosen in the console is a cron that the server takes, and that reads back the same", async () => {
  const two = (max: number) => fc.nat(max).map((n) => String(n).padStart(2, "0"));
  const timing = fc.record({
    every: fc.constantFrom("hour", "day", "weekday", "week", "month", "quarter", "year"),
    time: fc.tuple(two(23), two(59)).map((parts) => parts.join(":")),
    weekdays: fc.uniqueArray(fc.nat(6), { minLength: 1 }),
    day: fc.constantFrom("1", "15", "28", "L"),
    month: fc.integer({ min: 1, max: 12 }),
  });
  const property = fc.asyncProperty(timing, async (chosen) => {
    const cron = cronOf(chosen as any);
    expect([await cronFault(cron), cronOf(timingOf(cron))]).toEqual([undefined, cron]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ["0 8 * * 1,7", "Every Monday and Sunday at 08:00"],
  ["30 17 * * 1-5", "Every weekday at 17:30"],
  ["0 9 22 1,4,7,10 *", "On the 22nd of January, April, July and October at 09:00"],
  ["*/15 * * * *", "Every 15 minutes"],
  ["0 8 1 * 1", "On the timetable 0 8 1 * 1"],
])("%s reads: %s", (cron, words) => expect(inWords(cron)).toBe(words));
