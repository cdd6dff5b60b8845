import { setMaxListeners } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CadreError } from "../../src/core/errors.js";
import { Pace } from "../../src/models/pace.js";
import { LIMITERS } from "../stand-ins/limiters.js";

beforeEach(
  () => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setImmediate", "performance"] }),
);
afterEach(() => void vi.useRealTimers());

const { signal } = new AbortController();
setMaxListeners(0, signal);
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const busy = (retryAfterMs?: number) =>
  new CadreError("model_unavailable", "Slow down.", { transient: true, outage: "busy", retryAfterMs });

/** Makes `calls` calls at once on a simulated clock, each until it is taken. */
async function simulate(takes: (now: number) => boolean, calls: number, replyMs: number) {
  const pace = new Pace();
  const began = performance.now();
  let [refused, tookMs] = [0, 0];
  const once = async () => {
    const taken = takes(performance.now() - began);
    await sleep(taken ? replyMs : 20);
    if (!taken) throw busy();
  };
  const insist = (): Promise<void> =>
    pace.keep(signal, once).catch((error) => {
      if (error.retryAfterMs === undefined) refused++;
      return sleep(error.retryAfterMs ?? 250).then(insist);
    });
  void Promise.all(Array.from({ length: calls }, insist)).then(() => (tookMs = performance.now() - began));
  await vi.runAllTimersAsync();
  return { refused, seconds: (tookMs - replyMs) / 1000 };
}

const cases = Object.keys(LIMITERS).flatMap((name) =>
  [
    [5, 80, 20],
    [5, 80, 3000],
    [40, 800, 100],
  ].map((rest) => [name, ...rest] as [string, number, number, number]),
);

test.each(cases)(
  "finds the rate of %s: %i a second, %i calls, replies in %i ms",
  async (name, rate, calls, ms) => {
    const { refused, seconds } = await simulate(LIMITERS[name](rate), calls, ms);
    expect(seconds).toBeLessThan((1.5 * calls) / rate);
    expect(refused / (calls + refused)).toBeLessThan(0.25);
  },
);

test("gets back to speed after ten minutes in which nothing was taken, having asked seldom", async () => {
  const { refused, seconds } = await simulate((now) => now > 600_000, 80, 20);
  expect(refused).toBeLessThan(80);
  expect(seconds).toBeLessThan(625);
});

test("does not hold up a run's calls at an endpoint that refuses none, and hardly those of many runs", async () => {
  expect((await simulate(() => true, 16, 10_000)).seconds).toBe(0);
  expect((await simulate(() => true, 100, 10_000)).seconds).toBeLessThan(1.1);
});

test("is no ceiling on an endpoint that answers quickly", async () => {
  // Sixteen at a time, these would take 25 seconds.
  expect((await simulate(() => true, 2000, 200)).seconds).toBeLessThan(1.5);
});

test("turns every call away, unsent, for as long as the endpoint asked", async () => {
  const pace = new Pace();
  const call = vi.fn(async () => "Fine.");
  await expect(pace.keep(signal, () => Promise.reject(busy(600_000)))).rejects.toThrow("Slow down.");
  await vi.advanceTimersByTimeAsync(100_000);
  await expect(pace.keep(signal, call)).rejects.toMatchObject({ outage: "busy", retryAfterMs: 500_000 });
  expect(call).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(500_000);
  expect(await pace.keep(signal, call)).toBe("Fine.");
});

test("a call that is cancelled in the queue is never made, and leaves no timer", async () => {
  const pace = new Pace();
  const call = vi.fn();
  await pace.keep(signal, () => Promise.reject(busy(3000))).catch(() => {});
  const stop = new AbortController();
  const queued = pace.keep(stop.signal, call);
  stop.abort("enough");
  await expect(queued).rejects.toBe("enough");
  expect([vi.getTimerCount(), call.mock.calls.length]).toEqual([0, 0]);
});
