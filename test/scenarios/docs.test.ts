import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/core/limits.js";
import { mail, office } from "./setup.js";

const page = readFileSync(new URL("../../docs/guarantees.md", import.meta.url), "utf8");

test("the page's rules allow, ask and deny as it says", async () => {
  const { start } = await office({
    files: { "cadre.yaml": /```yaml file=cadre.yaml\n([^`]*)```/.exec(page)[1] },
    steps: { send: mail({ to: "${{ inputs.to }}" }) },
    graph: { inputs: { to: { type: "string" } } },
  });
  const statuses = [];
  for (const to of ["a@ours.com", "a@else.example", "a@ours.com, a@rival.example"])
    statuses.push((await start({ inputs: { to } })).status);
  expect(statuses).toEqual(["succeeded", "waiting", "failed"]);
});

test("the page gives each limit's real default", () => {
  for (const [name, value] of Object.entries(DEFAULT_LIMITS))
    expect(page).toContain(`| \`${name}\` | ${value.toLocaleString("en")} |`);
});
