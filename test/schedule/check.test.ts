import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { AGENTS, company } from "../company.js";

const on = { schedule: [{ cron: "0 8 * * 1" }] };
const task = { agent: "communications", task: "Tell them." };
const tool = (to) => ({ agent: "communications/mailer", tool: "post.send", with: { to } });
const ours = { allow: [{ tool: "post.send", with: { to: "*@example.com" } }] };

async function warnings(graph, options = {}) {
  const { cadre } = await company({}, { files: { "graphs/weekly.yaml": JSON.stringify(graph) }, ...options });
  return (await cadre.check()).warnings;
}

test.each([
  ["a task that reaches a write through a manager", task, {}, "post.send"],
  ["a task for the director", { ...task, agent: "director" }, {}, "post.send"],
  ["a tool step", tool("a@example.com"), {}, "post.send"],
  ["an argument that its rule does not allow", tool("a@example.org"), ours, "post.send"],
  ["a model's call that is allowed only by a pattern", task, { allow: ["post.*"] }, "post.send"],
  [
    "a read that a rule says to ask about",
    { agent: "operations", task: "Count." },
    { ask: ["shop.*"] },
    "shop.stock",
  ],
])("warns of %s", async (_name, step, permissions, name) => {
  expect(await warnings({ on, permissions, steps: { step } })).toEqual([
    expect.stringContaining(`The scheduled graph weekly can reach ${name}, which would ask`),
  ]);
});

test.each([
  ["a tool that is allowed", task, { allow: ["post.send"] }],
  ["a tool that is denied", task, { deny: ["post.*"] }],
  ["an argument that its rule allows", tool("a@example.com"), ours],
  ["an argument that only a run can know", tool("${{ previous.output }}"), ours],
  ["writes that `effects: none` withholds", { ...task, effects: "none" }, {}],
  ["a team that only reads", { agent: "operations", task: "Count." }, {}],
])("does not warn of %s", async (_name, step, permissions) => {
  expect(await warnings({ on, permissions, steps: { step } })).toEqual([]);
});

test("looks into a skill's steps, and passes over a graph with no schedule", async () => {
  const skills = [{ name: "tell", description: "Tells.", steps: { send: { tool: "post.send" } } }];
  const agents = AGENTS.map((agent) => (agent.name === "mailer" ? { ...agent, skills: ["tell"] } : agent));
  const steps = { step: { agent: "communications/mailer", skill: "tell" } };
  expect(await warnings({ on, steps }, { agents, skills })).toHaveLength(1);
  expect(await warnings({ steps }, { agents, skills })).toEqual([]);
});

test("warns that notices by mail go nowhere without a mail server", async () => {
  const graph = { notify: { mail: "ops@example.com" }, steps: { a: { template: "a" } } };
  expect(await warnings(graph)).toEqual([expect.stringContaining("SMTP_HOST is not set")]);
});

test("the manual's examples load with no warning", async () => {
  const blocks = [
    ...readFileSync("docs/schedules.md", "utf8").matchAll(/```yaml\n# (\S+\.yaml)\n(.*?)```/gs),
  ];
  const files = Object.fromEntries(blocks.map(([, file, text]) => [file, text]));
  expect(Object.keys(files)).toEqual(["graphs/orders.yaml", "cadre.yaml"]);
  const env = { ALERT_URL: "http://127.0.0.1/unused", SMTP_HOST: "127.0.0.1" };
  const { cadre } = await company({}, { files, env });
  expect((await cadre.check()).warnings).toEqual([]);
  expect(await cadre.schedules()).toHaveLength(2);
});

test("does not wait out a server that never answers", async () => {
  const servers = { mute: { command: process.execPath, args: ["-e", "process.stdin.resume()"] } };
  const agents = [{ name: "clerk", description: "Reads.", tools: ["mute.*"] }];
  const files = { "graphs/weekly.yaml": JSON.stringify({ on, steps: { read: { tool: "mute.read" } } }) };
  const { cadre } = await company({}, { files, agents, servers });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const checking = cadre.check();
  while (vi.getTimerCount() === 0) await new Promise(setImmediate);
  vi.advanceTimersByTime(10_000);
  vi.useRealTimers();
  expect((await checking).warnings).toEqual([expect.stringContaining("was not checked for mute.read")]);
});

test("gives the next times without opening the store", async () => {
  const files = { "graphs/weekly.yaml": JSON.stringify({ on, steps: { a: { template: "a" } } }) };
  const { cadre, dir } = await company({}, { files });
  const [{ graph, next }] = (await cadre.check()).schedules;
  expect([graph, next.length]).toEqual(["weekly", 3]);
  expect(existsSync(join(dir, ".cadre"))).toBe(false);
});

test.each([
  [{}, 1],
  [{ allow: ["post.send"] }, 0],
])("follows a graph into one that it calls, whose rules are %j", async (permissions, count) => {
  const graphs = [{ name: "inner", permissions, steps: { step: tool("a@example.com") } }];
  expect(await warnings({ on, steps: { step: { graph: "inner" } } }, { graphs })).toHaveLength(count);
});
