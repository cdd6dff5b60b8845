import { expect, test } from "vitest";
import { at, office, SEND } from "../schedule/office.js";

const each = (more: object) => ({
  steps: {
    all: {
      forEach: [1, 2, 3],
      ...more,
      steps: { send: { ...SEND, with: { n: "${{ item }}" } }, pause: { needs: "send", wait: "1h" } },
    },
  },
});

test("with `concurrency`, an item keeps its place while it waits for a time", async () => {
  const { cadre, sent } = await office(each({ concurrency: 1 }));
  at("2027-01-04T08:00Z");
  await cadre.run({ graph: "digest", id: "a" });
  const counts = [sent.length];
  for (const time of ["08:59", "09:00", "10:00", "11:00"]) {
    at(`2027-01-04T${time}Z`);
    await cadre.resume("a");
    counts.push(sent.length);
  }
  expect([counts, (await cadre.show("a")).status]).toEqual([[1, 1, 2, 3, 3], "succeeded"]);
});

test("it keeps it too while other steps hold the run in its process", async () => {
  const times = [];
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const tools = [
    { name: "shop.slow", description: "Slow.", readOnly: true, run: () => finished },
    { name: "post.send", description: "Sends.", run: () => times.push(Date.now()) === 3 && finish("Done.") },
  ];
  const { all } = each({ concurrency: 1 }).steps;
  all.steps.pause.wait = "1s";
  const { cadre } = await office(
    { steps: { all, slow: { agent: "operations/clerk", tool: "shop.slow" } } },
    { tools },
  );
  await cadre.run({ graph: "digest" });
  expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThanOrEqual(1000);
});

test("without `concurrency`, all the items wait side by side", async () => {
  const { cadre, sent } = await office(each({ forEach: Array.from({ length: 12 }, (_, n) => n) }));
  await cadre.run({ graph: "digest" });
  expect(sent).toHaveLength(12);
});

test("items that wait for approval make one batch all the same", async () => {
  const { cadre, sent } = await office({ ...each({ concurrency: 1 }), permissions: {} });
  const { id, pending } = await cadre.run({ graph: "digest" });
  expect(pending[0].items).toHaveLength(3);
  await cadre.decide(pending[0].id, { action: "approve" });
  await cadre.resume(id);
  expect(sent).toEqual([{ n: 1 }]);
});
