import { expect, test } from "vitest";
import { plan } from "../company.js";
import { starter } from "./starter.js";

const KEYS = { SERPER_API_KEY: "k", WEATHERAPI_KEY: "k", GITHUB_TOKEN: "k", SLACK_WEBHOOK_URL: "k" };
const MANAGERS = ["research", "operations", "communications"];

/** The members and skills that each manager's plan may name. */
async function offers(env) {
  const script = Object.fromEntries(MANAGERS.map((name) => [name, [plan([], { output: "Hello." })]]));
  const { cadre, model } = await starter({ script, env });
  for (const agent of MANAGERS) await cadre.run({ request: "Hello?", agent });
  const namesIn = (schema: any): string[] =>
    typeof schema === "object" ? (schema.enum ?? Object.values(schema).flatMap(namesIn)) : [];
  return [...new Set(model.requests.flatMap(({ schema }) => namesIn(schema)))];
}

test("check names each server that lacks its key, and warns of nothing else", async () => {
  const { cadre, open } = await starter();
  const { warnings } = await cadre.check();
  expect(warnings.toSorted()).toEqual([
    expect.stringMatching(/github is not configured.*GITHUB_TOKEN/),
    expect.stringMatching(/news is not configured.*SERPER_API_KEY/),
    expect.stringMatching(/slack is not configured.*SLACK_WEBHOOK_URL/),
    expect.stringMatching(/weather is not configured.*WEATHERAPI_KEY/),
  ]);
  expect((await (await open(KEYS)).check()).warnings).toEqual([]);
});

test("leads are offered what needs a key only once it is set", async () => {
  const without = await offers({});
  const added = (await offers(KEYS)).filter((name) => !without.includes(name));
  expect(added.toSorted()).toEqual([
    "github-issues",
    "issue-tracker",
    "news-analyst",
    "news-sentiment-report",
    "project-status",
    "slack-clerk",
    "weather",
    "weather-clerk",
  ]);
});

test("the director is told what is not set up, so that it can say which variable to set", async () => {
  const script = { director: [plan([], { next: "decline", output: "Set SLACK_WEBHOOK_URL." })] };
  const { cadre, told } = await starter({ script });
  expect((await cadre.run("Post hello to Slack.")).status).toBe("failed");
  expect(told("director")).toContain("slack-clerk (needs SLACK_WEBHOOK_URL)");
});

test("a graph whose server lacks its key fails, and names the variable", async () => {
  const { cadre } = await starter();
  const run = await cadre.run({ graph: "project-status" });
  expect(run).toMatchObject({ status: "failed", files: [] });
  expect(run.error.message).toContain("GITHUB_TOKEN");
});

test("as it comes, only the weekly report is scheduled, and only reports need no approval", async () => {
  const { cadre } = await starter();
  const graphs = Object.values(cadre.organisation.graphs);
  expect(graphs.filter(({ schedules }) => schedules.length > 0).map(({ name }) => name)).toEqual([
    "weekly-report",
  ]);
  expect(new Set(graphs.flatMap(({ permissions }) => permissions?.allow ?? []))).toEqual(
    new Set(["report.write"]),
  );
});
