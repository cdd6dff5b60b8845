import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { CadreError } from "../../src/index.js";
import { refusal, startModelServer } from "../stand-ins/model.js";
import { ALLOW, call, eventsOf, mail, office, reader, toClerk, use, writer } from "./setup.js";

afterEach(() => void vi.useRealTimers());

const PATIENT = { timeout: 30_000 };
const down = (details = {}) =>
  new CadreError("model_unavailable", "It is down.", { transient: true, outage: "down", ...details });

/** Moves the wall clock on, which is all that a parked run waits for. */
function skip(ms: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  vi.setSystemTime(now + ms);
}

const reaches = (cadre, id: string, state: object) =>
  expect.poll(() => cadre.show(id), PATIENT).toMatchObject(state);

/** A served organisation whose graph mails and then prompts. The model fails with `state.fault` while that is set. */
async function served(fault, config = {}, rest = {}) {
  const state = { fault };
  const made = await office({
    script: { director: () => state.fault ?? "Hello." },
    steps: { first: mail(), say: { needs: "first", prompt: "Greet.", ...rest } },
    config: { ...ALLOW, ...config },
  });
  await made.cadre.serve();
  return { ...made, state, id: (await made.cadre.submit({ graph: "job" })).id };
}

async function endpoint(answer) {
  const server = await startModelServer(answer);
  onTestFinished(server.close);
  return server;
}

describe("under a server", () => {
  test("a run parks after a few tries, says why, and goes on without repeating its write", async () => {
    const { cadre, id, state, sent, model } = await served(down());
    const parked = [{ cause: "outage", source: "model default", message: "It is down." }];
    await reaches(cadre, id, { status: "waiting", pending: [], parked, wakeAt: expect.any(String) });
    expect(model.requests.length).toBeGreaterThan(1);
    state.fault = undefined;
    skip(60_000);
    await reaches(cadre, id, { status: "succeeded", output: "Hello." });
    expect(sent).toHaveLength(1);
    expect((await cadre.show(id)).parked).toBeUndefined();
  });

  test("it keeps to a long Retry-After, fails at the limit, and is reopened by resume", async () => {
    const { cadre, id, state, sent, model } = await served(down({ retryAfterMs: 600_000 }), {
      outages: { wait: "2h" },
    });
    await reaches(cadre, id, { status: "waiting" });
    const { wakeAt, parked } = await cadre.show(id);
    const since = Date.parse(parked[0].since);
    expect([Date.parse(wakeAt) - since, Date.parse(parked[0].givesUpAt) - since]).toEqual([
      600_000, 7_200_000,
    ]);
    expect(model.requests).toHaveLength(1);
    skip(7_200_000);
    const message = expect.stringMatching(/It is down\. It was tried for 2 hours/);
    await reaches(cadre, id, {
      status: "failed",
      error: { code: "model_unavailable", resumable: true, message },
    });
    state.fault = undefined;
    expect(await cadre.resume(id)).toMatchObject({ status: "succeeded", output: "Hello." });
    expect(sent).toHaveLength(1);
  });

  test("a large forEach parks whole, after only the calls that were in flight", async () => {
    const items = { forEach: Array.from({ length: 200 }, (_, index) => index), concurrency: 4 };
    const { cadre, id, model } = await served(down({ retryAfterMs: 600_000 }), {}, items);
    await reaches(cadre, id, { status: "waiting" });
    expect(model.requests).toHaveLength(4);
  });

  test("one notice tells of an outage that lasts, however many runs meet it", async () => {
    const hook = await endpoint(() => "");
    const config = { notify: { webhook: hook.url } };
    const { cadre, id } = await served(down({ retryAfterMs: 200_000 }), config);
    const ids = [id, (await cadre.submit({ graph: "job" })).id];
    const turns = async (id) => (await eventsOf(cadre, id)).filter(({ parked }) => parked).length;
    for (const count of [1, 2, 3, 4]) {
      if (count > 1) skip(200_000);
      for (const id of ids) await expect.poll(() => turns(id), PATIENT).toBe(count);
      if (count < 3) expect(hook.requests).toEqual([]);
    }
    await cadre.close();
    expect(hook.requests.map(({ body }) => body)).toMatchObject([
      { event: "waiting", parked: { source: "model default" }, text: expect.stringContaining("It is down.") },
    ]);
  });

  test("trouble that needs a person parks at once, tells them, and has no limit", async () => {
    const hook = await endpoint(() => "");
    const expired = new CadreError("server_unavailable", "Log in again.", { outage: "needs_person" });
    const send = vi
      .fn()
      .mockRejectedValueOnce(expired)
      .mockRejectedValueOnce(expired)
      .mockResolvedValue("Sent.");
    const config = { ...ALLOW, notify: { webhook: hook.url } };
    const { cadre } = await office({ steps: { one: mail() }, config, tools: [writer("post.send", send)] });
    await cadre.serve();
    const { id } = await cadre.submit({ graph: "job" });
    await expect.poll(() => hook.requests[0]?.body.text, PATIENT).toContain("Log in again.");
    skip(7 * 86_400_000);
    await expect.poll(() => send.mock.calls.length, PATIENT).toBeGreaterThan(1);
    skip(600_000);
    await reaches(cadre, id, { status: "succeeded", effects: [{ status: "done" }] });
  });

  test.each([
    [{ retries: 1 }, 2, "failed"],
    [{ continueOnError: true }, 4, "succeeded"],
  ])("a step with %j handles the failure itself", async (own, calls, status) => {
    const { cadre, id, model } = await served(down(), {}, own);
    await reaches(cadre, id, { status });
    expect(model.requests).toHaveLength(calls);
  });

  test("a step's own retry keeps to a long Retry-After, and holds no process", async () => {
    const { cadre, id, state, model } = await served(down({ retryAfterMs: 600_000 }), {}, { retries: 1 });
    await reaches(cadre, id, { status: "waiting" });
    expect(await cadre.resume(id)).toMatchObject({ status: "waiting" });
    expect(model.requests).toHaveLength(1);
    state.fault = undefined;
    skip(600_000);
    await reaches(cadre, id, { status: "succeeded" });
  });
});

describe("for a caller who waits", () => {
  test("an outage outlasts the three retries, at every level, with no replan", async () => {
    const { cadre } = await office({
      script: toClerk([down(), down(), down(), down(), call("shop.stock"), "Fine."]),
    });
    const run = await cadre.run("Count.");
    expect(run).toMatchObject({ status: "succeeded" });
    expect((await eventsOf(cadre, run.id)).filter(({ type }) => type === "step.retried")).toHaveLength(4);
  });

  test("the run fails after a minute, and resume goes on from the call that met it", async () => {
    const late = () => {
      skip(61_000);
      return down();
    };
    const { cadre, model } = await office({
      script: toClerk([call("shop.stock"), down(), late, down(), down(), "Fine."]),
    });
    const run = await cadre.run("Count.");
    expect(run).toMatchObject({ status: "failed", error: { code: "model_unavailable", resumable: true } });
    expect(await cadre.resume(run.id)).toMatchObject({ status: "succeeded", output: "Fine." });
    model.assertDone();
  });

  test("a wait that is longer than the caller's is not begun", async () => {
    const { cadre } = await office({ script: { director: [down({ retryAfterMs: 600_000 })] } });
    expect((await cadre.run("Count.")).error.message).toMatch(/asks for a wait of 10 minutes.*resume/);
  });

  test("a scripted fault that is no outage fails the run after three retries, for good", async () => {
    const { start, model, cadre } = await office({
      script: { director: () => down({ outage: undefined }) },
      steps: { say: { prompt: "Greet." } },
    });
    const { id } = await start();
    expect(await cadre.resume(id)).toMatchObject({ status: "failed" });
    expect(model.requests).toHaveLength(4);
  });
});

test.each([
  [0, 1],
  [1, 2],
])("a tool step that names its agent, with retries: %i, makes %i calls", async (retries, calls) => {
  const run = vi.fn().mockRejectedValue(new CadreError("tool_failed", "HTTP 503.", { transient: true }));
  const { start } = await office({
    steps: { one: use("shop.stock", { retries }) },
    tools: [reader("shop.stock", run)],
  });
  expect(await start()).toMatchObject({ status: "failed" });
  expect(run).toHaveBeenCalledTimes(calls);
});

describe("an endpoint", () => {
  const at = async ({ env }) => {
    const made = await office({ steps: { say: { prompt: "Greet." } }, env, models: {} });
    return { ...made, submit: async (cadre = made.cadre) => (await cadre.submit({ graph: "job" })).id };
  };

  test("that has never answered is a wrong URL, and fails the run", async () => {
    const server = await endpoint(() => "Hello.");
    await server.close();
    const { cadre, submit } = await at(server);
    await cadre.serve();
    const error = { message: expect.stringContaining("Check the URL") };
    await reaches(cadre, await submit(), { status: "failed", error });
  });

  test("that has answered an earlier process is down, and is waited for", async () => {
    const server = await endpoint(() => "Hello.");
    const { cadre, start, reopen, submit } = await at(server);
    await start();
    await Promise.all([cadre.close(), server.close()]);
    const later = await reopen();
    await later.serve();
    await reaches(later, await submit(later), { status: "waiting", parked: [{ cause: "outage" }] });
  });

  test("that refuses the key fails the run at the first call", async () => {
    const server = await endpoint(() => refusal(401, "No."));
    const { cadre, submit } = await at(server);
    await cadre.serve();
    await reaches(cadre, await submit(), { status: "failed", error: { code: "model_refused" } });
    expect(server.requests).toHaveLength(1);
  });

  test("is left alone by every run for as long as Gemini's RetryInfo asks", async () => {
    const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "37.5s" }];
    const error = {
      code: 429,
      message: "You exceeded your current quota.",
      status: "RESOURCE_EXHAUSTED",
      details,
    };
    const server = await endpoint(() => ({ status: 429, body: [{ error }] }));
    const { cadre, submit } = await at(server);
    await cadre.serve();
    const first = await submit();
    await reaches(cadre, first, { status: "waiting" });
    const { wakeAt, parked } = await cadre.show(first);
    expect(Date.parse(wakeAt) - Date.parse(parked[0].since)).toBe(37_500);
    await reaches(cadre, await submit(), { status: "waiting" });
    expect(server.requests).toHaveLength(1);
  });
});
