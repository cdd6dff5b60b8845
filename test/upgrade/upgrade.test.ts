import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CadreError, openCadre } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { makePlace, onBothStores, type Place } from "../store/places.js";
import { call, office, plan } from "./cases.mjs";

const approve = { action: "approve" };
const answer = (answer: string) => ({ action: "answer", answer });

onBothStores("runs that 16ebc88 left", (kind) => {
  let place: Place;
  beforeAll(async () => {
    place = await makePlace(kind);
    await place.sql(readFileSync(new URL(`16ebc88.${kind}.sql`, import.meta.url), "utf8"));
  });
  afterAll(() => place.remove());

  /** `script` holds only the replies that are still to come, so a model call that is repeated fails the test. */
  async function open(script = {}) {
    const writes: string[] = [];
    const model = scriptedModel(script);
    const options = office(place.options.dir, { writes, broken: false, CadreError });
    const cadre = await openCadre({ ...options, ...place.options, models: { default: model } });
    onTestFinished(async () => {
      await cadre.close();
      model.assertDone();
    });
    /** Resumes first, to show that the run stops at the same item again. */
    async function decide(id: string, decision) {
      const { pending } = await cadre.show(id);
      expect(pending).toHaveLength(1);
      expect(await cadre.resume(id)).toMatchObject({ status: "waiting", pending });
      await cadre.decide(pending[0].id, decision);
      return cadre.resume(id);
    }
    const rerun = async (id: string, from?: string) => cadre.resume((await cadre.rerun(id, { from })).id);
    return { cadre, writes, decide, rerun };
  }

  const sent = { mailer: ["It is sent."] };
  const noted = {
    director: [plan([{ agent: "communications", task: "Note the milk." }])],
    communications: [plan([{ agent: "mailer", task: "Note the milk." }])],
    mailer: [call("post.note", { text: "milk" }), "It is noted."],
  };

  test.each([
    ["planned", approve, sent, ["post.send ada"], "It is sent."],
    ["later-turn", approve, sent, ["post.send cy"], "It is sent."],
    ["replanned", approve, { mailer: ["It is noted."] }, ["post.note two"], "It is noted."],
    ["lead-asks", answer("Milk."), noted, ["post.note milk"], "It is noted."],
    ["hosted", answer("Ada"), {}, [], "Dear Ada"],
    ["batch", { ...approve, except: [2] }, {}, ["post.send A", "post.send C"], "Sent to C."],
    ["question", answer("blue"), {}, ["post.note blue"], "Noted blue."],
    ["unknown", { action: "settle", outcome: "done" }, {}, ["post.note settled"], "Noted settled."],
    ["script", approve, {}, ["post.send Hello"], "Sent to Hello."],
    ["after-spoilt", approve, {}, ["post.note spoilt"], "In order."],
    ["twice-again", approve, {}, ["post.note twice"], "Noted twice."],
  ])("%s goes on, and does only what was left", async (id, decision, script, left, text) => {
    const { writes, decide } = await open(script);
    const run = await decide(id, decision);
    expect(run.error).toBeUndefined();
    expect(run).toMatchObject({ status: "succeeded", text: expect.stringContaining(text) });
    expect(writes.sort()).toEqual(left);
  });

  test("an approval in a second round goes on, and the first round's warning is kept", async () => {
    const { writes, decide } = await open(sent);
    expect(await decide("second-round", approve)).toMatchObject({
      status: "succeeded",
      text: expect.stringContaining("It is sent."),
      warnings: [expect.stringContaining("987")],
    });
    expect(writes).toEqual(["post.send bob"]);
  });

  test("a timer that is due goes on", async () => {
    const { cadre, writes } = await open();
    expect(await cadre.resume("timer")).toMatchObject({ status: "succeeded", text: "Noted woke." });
    expect(writes).toEqual(["post.note woke"]);
  });

  test("the holder of a `once` key sends, and the run that waited behind it skips", async () => {
    const { cadre, writes, decide } = await open();
    expect(await decide("claim", approve)).toMatchObject({ status: "succeeded" });
    expect(await cadre.resume("behind-claim")).toMatchObject({ status: "succeeded", effects: [] });
    expect(writes).toEqual(["post.send claim"]);
  });

  test("a failed graph is rerun without the write that it had made, which asks if it is chosen", async () => {
    const { writes, rerun } = await open();
    expect(await rerun("failed")).toMatchObject({ status: "succeeded", text: "Noted mended." });
    expect(await rerun("failed", "first")).toMatchObject({
      status: "waiting",
      pending: [{ reason: expect.stringContaining("The run failed has already called post.note") }],
    });
    expect(writes).toEqual(["post.note mended"]);
  });

  test("a failed request is rerun on its stored plans", async () => {
    const { writes, rerun } = await open({ clerk: [call("shop.check"), "All is well."] });
    expect(await rerun("failed-plan")).toMatchObject({ status: "succeeded", text: "All is well." });
    expect(writes).toEqual([]);
  });
});
