import { expect, onTestFinished, test } from "vitest";
import { company, plan } from "../company.js";
import { makePlace, onBothStores } from "./places.js";

onBothStores("threads", (kind) => {
  test("threads are listed by their latest run, under their first request, a page at a time", async () => {
    const place = await makePlace(kind);
    onTestFinished(() => place.remove());
    const { cadre } = await company(
      { director: () => plan([], { output: "Yes." }) },
      { database: place.options.database },
    );
    for (const [thread, request] of [
      ["a", "First"],
      ["b", "Second"],
      [undefined, "Alone"],
      ["a", "Third"],
    ])
      await cadre.run({ request, thread, id: request });
    const [newest] = await cadre.threads({ limit: 1 });
    expect(newest).toMatchObject({ id: "a", title: "First", latest: { id: "Third", status: "succeeded" } });
    expect(await cadre.threads({ before: newest.latest.id })).toMatchObject([{ id: "b", title: "Second" }]);
  });
});
