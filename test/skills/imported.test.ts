import { describe, expect, test } from "vitest";
import { call, company } from "../company.js";
import { agent, load } from "../org/folder.js";
import { textOf } from "../scenarios/setup.js";

describe("the model of an imported agent", () => {
  const gateway = { OPENAI_BASE_URL: "https://gateway.example/v1" };
  test.each<[string, string, object, string, string | undefined]>([
    [".claude/agents", "claude-sonnet-5", { OPENAI_API_KEY: "k" }, "{}", undefined],
    [".claude/agents", "claude-sonnet-5", gateway, "{}", undefined],
    [".claude/agents", "claude-sonnet-5", { ANTHROPIC_API_KEY: "k" }, "{}", "anthropic/claude-sonnet-5"],
    [".claude/agents", "claude-sonnet-5", {}, "models: { sonnet: qwen-plus }", "sonnet"],
    [".claude/agents", "claude-opus-5", { ...gateway, CADRE_MODEL: "claude-haiku-5" }, "{}", "claude-opus-5"],
    [".claude/agents", "Opus[1m]", {}, "models: { opus: qwen-max }", "opus"],
    [".claude/agents", "opusplan", {}, "{}", undefined],
    ["agents", "claude-sonnet-5", gateway, "{}", "claude-sonnet-5"],
    ["agents", "claude-sonnet-5", { OPENAI_API_KEY: "k" }, "{}", undefined],
  ])("in %s, %s with %j and %s is %s", async (place, model, env: any, config, expected) => {
    const files = { [`${place}/a.md`]: agent(`model: "${model}"`), "cadre.yaml": config };
    const { organisation, warnings } = await load(files, { env });
    expect(organisation.agents.a.model).toBe(expected);
    expect(warnings).toEqual(expected ? [] : [expect.stringContaining("the default model is used")]);
  });
});

describe("a skill's arguments", () => {
  async function read(fields: string, body: string, inputs?: object) {
    const { cadre, model } = await company(
      { solo: [call("use_skill", { name: "fix", inputs }), { text: "Done." }] },
      {
        agents: [{ name: "solo", description: "Fixes.", skills: ["fix"] }],
        files: { "skills/fix/SKILL.md": agent(fields, body) },
      },
    );
    await cadre.run("Fix issue 12, at $& cost.");
    return textOf(model.requests[1]);
  }

  test("are the task, unless the employee gives them", async () => {
    expect(await read("", "Do: $ARGUMENTS")).toContain("Do: Fix issue 12, at $& cost.");
    expect(await read("", "Do: $ARGUMENTS", { arguments: "12" })).toContain("Do: 12");
  });

  test("are found by position and by name, and prices stay", async () => {
    const text = await read(
      "arguments: [issue, branch]",
      "$issue on $branch, $0 $ARGUMENTS[1]. $1.50 $100 $HOME",
      {
        arguments: '12 "old main"',
      },
    );
    expect(text).toContain("12 on old main, 12 old main. $1.50 $100 $HOME");
    expect(text).toContain("fix(arguments?: issue branch)");
  });

  test("are not looked for in a skill that takes none", async () => {
    expect(await read("", "awk '{print $1}'\nState: !`git status`")).toContain(
      "awk '{print $1}'\nState: (run `git status` to see this)",
    );
  });
});

test("files.read numbers lines on request, and its content stays as it is", async () => {
  const { cadre } = await company({}, { files: { "a.js": "one\r\n\r\nthree" } });
  expect(await cadre.callTool("files.read", { path: "a.js", line: 2, numbered: true })).toMatchObject({
    text: "2\t\r\n3\tthree",
    output: { content: "\r\nthree" },
  });
});
