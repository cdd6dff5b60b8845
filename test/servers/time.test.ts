import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { createServer } from "../../src/servers/time/server.js";
import { closing } from "../stand-ins/closing.js";
import { connect } from "./connect.js";

// Half an hour after Berlin's clocks went forward.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2026-03-29T01:30:00Z") }));
afterEach(() => void vi.useRealTimers());

const now = async (args = {}, env = {}) => (await closing(connect(createServer, { env }))).call("now", args);

it.each([
  ["Europe/Berlin", "2026-03-29T03:30:00+02:00"],
  ["Asia/Kathmandu", "2026-03-29T07:15:00+05:45"],
  ["america/los_angeles", "2026-03-28T18:30:00-07:00"],
  ["UTC", "2026-03-29T01:30:00+00:00"],
])("tells the time in %s", async (timezone, iso) => {
  expect((await now({ timezone })).output).toMatchObject({
    iso,
    date: iso.slice(0, 10),
    unix: Date.parse(iso) / 1000,
  });
});

it("follows TZ, a pattern and a locale", async () => {
  const reply = await now(
    { format: "YYYY年M月D日 HH:mm [Zone] ZZ", locale: "zh_CN" },
    { TZ: "Asia/Shanghai" },
  );
  expect(reply.output).toMatchObject({ formatted: "2026年3月29日 09:30 Zone +0800", weekday: "星期日" });
});

it("explains a zone, pattern or locale that it cannot use", async () => {
  expect((await now({ timezone: "Beijing" })).text).toContain('no time zone "Beijing"');
  for (const format of ["%Y-%m-%d", "yyyy-MM-dd"])
    expect((await now({ format })).text).toContain("with YYYY");
  expect((await now({ locale: "中文" })).text).toContain("not a locale");
});
