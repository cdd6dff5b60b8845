import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { graphFile, mail, office, use, writer } from "../scenarios/setup.js";

const input = z.object({
  message: z.object({ to: z.array(z.string()) }).optional(),
  to: z.string().optional(),
  mode: z.enum(["draft", "live"]).default("live"),
  amount: z.number().optional(),
  labels: z.record(z.string(), z.string()).optional(),
});
const tools = [writer("post.send", () => "Sent.", { input })];
const denying = (conditions) => ({ permissions: { deny: [{ tool: "post.send", with: conditions }] } });

test("a deny on a folder holds however the path is spelt", async () => {
  const { start, dir } = await office({
    config: {
      permissions: { allow: ["files.write"], deny: [{ tool: "files.write", with: { path: "data/*" } }] },
    },
    agents: { clerk: { tools: ["files.*"] } },
    files: { "data/ledger.csv": "kept" },
    graph: { inputs: { path: {} } },
    steps: { write: use("files.write", { with: { path: "${{ inputs.path }}", content: "lost" } }) },
  });
  for (const path of ["./data/ledger.csv", join(dir, "data/ledger.csv")])
    expect((await start({ inputs: { path } })).error.code).toBe("denied");
  expect(readFileSync(join(dir, "data/ledger.csv"), "utf8")).toBe("kept");
});

test("an argument that is left out is judged by its default", async () => {
  const { start } = await office({ tools, config: denying({ mode: "live" }), steps: { send: mail({}) } });
  expect((await start({ yes: true })).error.code).toBe("denied");
});

test.each([{}, { repo: "https://github.com/acme/shop.git" }])(
  "the repository of %j is judged",
  async (args) => {
    const { cadre } = await office({
      env: { GITHUB_TOKEN: "x", GITHUB_REPO: "acme/shop", GITHUB_API_URL: "not a URL" },
      config: { permissions: { deny: [{ tool: "github.*", with: { repo: "acme/shop" } }] } },
    });
    await expect(cadre.callTool("github.close_issue", { number: 1, ...args })).rejects.toThrow("deny rule");
  },
);

describe("check", () => {
  const warnings = async (config) => (await (await office({ tools, config })).cadre.check()).warnings;

  test.each([
    [denying({ To: "*@rival.example" }), 'has no argument "To". Did you mean "to"?'],
    [denying({ "message.too": "*" }), 'has no argument "message.too". Did you mean "to"?'],
    [denying({ "to.email": "*" }), 'has no argument "to.email"'],
    [denying({ mode: "prod" }), "It is one of draft, live."],
    [denying({ amount: "> 100" }), "cannot compare numbers"],
    [denying({ to: "@rival.example" }), 'Write "*@rival.example"'],
    [denying({ to: "*@{a,b}.example" }), "Only * stands for other text"],
    [
      { permissions: { deny: [{ tool: "mail.send", with: { to: "rival.example" } }] } },
      'Write "*@rival.example"',
    ],
    [denying({ to: "*@a.example, *@b.example" }), "as a list"],
    [{ permissions: { deny: ["time.nwo"] } }, 'There is no tool "time.nwo". Did you mean "time.now"?'],
    [{ tools: { "time.nwo": { failsWhen: "Error" } } }, "The entry for time.nwo under tools"],
    [{ permissions: { allow: ["post.send"], deny: ["post.*"] } }, "deny always wins"],
  ])("reports %j", async (config, words) => {
    expect(await warnings(config)).toEqual([expect.stringContaining(words)]);
  });

  test("is silent on rules that can match", async () => {
    const conditions = { "message.to": "*@a.example", mode: "l*", amount: 5, "labels.team": ["a", "b"] };
    expect(await warnings(denying(conditions))).toEqual([]);
  });

  test("names the graph whose rule it is", async () => {
    const { cadre } = await office({ tools, steps: { send: mail() }, graph: denying({ cc: "*" }) });
    expect((await cadre.check()).warnings.join()).toContain("The deny rule of the graph job for post.send");
  });
});

describe("a rerun of a run that had `yes`", () => {
  const first = { look: use("shop.stock") };

  test("asks before a write that was added since", async () => {
    const { start, cadre, dir, rerun, sent } = await office({ steps: first });
    const run = await start({ yes: true });
    writeFileSync(join(dir, "graphs/job.yaml"), graphFile({ ...first, send: mail() }));
    await cadre.reload();
    expect((await rerun(run)).status).toBe("waiting");
    expect(sent).toEqual([]);
  });

  test.each([
    [{}, "succeeded"],
    [{ permissions: { ask: ["post.send"] } }, "waiting"],
  ])("with the same files and the settings %j is %s", async (config, status) => {
    const steps = { ...first, stop: { ask: "Go?", needs: "look" }, send: mail({}, { needs: "stop" }) };
    const { start, cadre, dir, rerun, decide } = await office({ steps });
    const run = await decide(await start({ yes: true }), { action: "reject" });
    writeFileSync(join(dir, "cadre.yaml"), JSON.stringify(config));
    await cadre.reload();
    expect((await decide(await rerun(run), { action: "answer", answer: "Go" })).status).toBe(status);
  });
});
