import { describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { ends, office } from "../schedule/office.js";

const slot = { at: "2027-01-04T08:00:00Z", timezone: "Europe/Berln" };

/** A queued run, and a way to leave it as another process would have. */
async function queued() {
  const made = await office();
  const { id } = await made.cadre.submit({ graph: "digest" });
  const store = await openStore({ dir: made.dir });
  onTestFinished(() => store.close());
  return { ...made, id, store };
}

test("a job with a time zone that does not exist is refused", async () => {
  const { cadre } = await office();
  await expect(cadre.submit({ graph: "digest", slot })).rejects.toMatchObject({
    code: "invalid_call",
    message: 'There is no time zone "Europe/Berln". Did you mean "Europe/Berlin"?',
  });
  expect(await cadre.runs()).toEqual([]);
});

describe("a stored run that cannot be opened", () => {
  async function spoilt() {
    const made = await queued();
    const lease = await made.store.claim(made.id, "earlier", 1000);
    await made.store.release(lease, { state: { job: { graph: "digest", slot } } });
    return made;
  }

  test("is failed by a server with the cause, and told of", async () => {
    const { cadre, id, notices } = await spoilt();
    await cadre.serve({ onProblem() {} });
    await ends(cadre, id, "failed");
    expect((await cadre.show(id)).error.message).toContain("Europe/Berln");
    const types = [];
    for await (const { type } of cadre.events(id)) types.push(type);
    expect(types.join(" ")).toMatch(/^(run.started run.finished ?)+$/);
    await cadre.close();
    expect(notices()).toMatchObject([{ event: "failed", runId: id }]);
  });

  test("can be cancelled", async () => {
    const { cadre, id } = await spoilt();
    expect((await cadre.cancel(id)).status).toBe("cancelled");
  });
});

test("deaths with work finished between them do not add up", async () => {
  const { cadre, id, store } = await queued();
  const lease = await store.claim(id, "elsewhere:1:a", 0);
  await store.commit(lease, { records: [["!deaths", { count: 3, finished: -1, calls: [] }]] });
  expect((await cadre.resume(id)).status).toBe("succeeded");
  expect((await store.records(id)).get("!deaths")).toMatchObject({ count: 1 });
});

test("two live processes that keep taking a run from each other have not died", async () => {
  const { cadre, id, store } = await queued();
  const lease = await store.claim(id, "slow:1:a", 0);
  const deaths = { count: 3, finished: 0, calls: [], holders: ["slow:1:a", "slow:2:b"] };
  await store.commit(lease, { records: [["!deaths", deaths]] });
  expect((await cadre.resume(id)).status).toBe("succeeded");
});

test("a lease that was taken while the clock was a year ahead does not hold the run for a year", async () => {
  const { cadre, id, store } = await queued();
  await store.claim(id, "elsewhere:1:a", 365 * 86_400_000);
  await cadre.serve();
  await ends(cadre, id);
});
