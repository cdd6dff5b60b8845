import { expect, it } from "vitest";
import { createServer } from "../../src/servers/weather/server.js";
import { closing } from "../stand-ins/closing.js";
import { startWeather } from "../stand-ins/weather.js";
import { connect } from "./connect.js";

async function setUp(env = {}) {
  const service = await closing(startWeather({ 北京: { temp_c: -3, humidity: undefined } }));
  const { call } = await closing(connect(createServer, { env: { ...service.env, ...env } }));
  return { service, current: (place = "北京", args = {}) => call("current", { place, ...args }) };
}

it("reports the conditions, and no figure that the service left out", async () => {
  const { service, current } = await setUp();
  const { output, text } = await current("北京", { language: "zh" });
  expect(output).toMatchObject({
    place: "北京",
    temperatureC: -3,
    humidityPercent: null,
    precipitationMm: 0,
  });
  expect(text).toContain("Partly cloudy, -3 °C");
  expect(text).not.toContain("humidity");
  expect(service.requests[0]!.url.searchParams.get("lang")).toBe("zh");
});

it("names an unknown place, and the variable for a missing or wrong key", async () => {
  expect((await (await setUp()).current("A&key=b")).text).toContain('knows no place "A&key=b"');
  expect((await (await setUp({ WEATHERAPI_KEY: " " })).current()).text).toContain("set WEATHERAPI_KEY");
  expect((await (await setUp({ WEATHERAPI_KEY: "wrong" })).current()).text).toContain("Check WEATHERAPI_KEY");
});

it("keeps the key out of every failure, and marks those that should pass", async () => {
  const { service, current } = await setUp();
  const key = service.env.WEATHERAPI_KEY;
  const fault = (status: number, code: number) => ({
    status,
    body: { error: { code, message: `For ${key}` } },
  });
  for (const [reply, passes] of [
    [fault(403, 2007), false],
    [fault(400, 9999), true],
    ["drop", true],
  ] as const) {
    service.failNext(reply);
    const { isError, text, meta } = await current();
    expect([isError, Boolean(meta)]).toEqual([true, passes]);
    expect(text).not.toContain(key);
  }
});
