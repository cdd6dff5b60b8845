import { expect, onTestFinished, test } from "vitest";
import { openOffice } from "./office.js";

test("a question stays in the inbox, and in its count, while its run is queued", async () => {
  const office = await openOffice(
    {},
    { "graphs/two.yaml": "steps: { day: { ask: Which day? }, hour: { ask: Which hour? } }" },
  );
  onTestFinished(() => office.close());
  const { pending } = await office.reach({ graph: "two" }, "waiting");
  expect((await office.call("/api/pending/count")).body).toEqual({ count: 2 });

  await office.service.stop();
  const decided = await office.call(`/api/pending/${pending[0].id}`, { action: "answer", answer: "Any" });
  expect(decided.body.status).toBe("queued");
  expect((await office.call("/api/pending")).body).toMatchObject([{ id: pending[1].id }]);
  expect((await office.call("/api/pending/count")).body).toEqual({ count: 1 });
});
