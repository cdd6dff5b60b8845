import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadOrganisation } from "../../src/org/load.js";
import { agent, company, faults, folder, load, skill, solo } from "./folder.js";

describe("skills", () => {
  const head = (fields: string) => `---\n${fields}\n---\nBody.`;

  test.each<[string, string, object]>([
    [
      "no frontmatter",
      "# Title\n\nReads PDF\nfiles.\n\nMore.",
      { name: "pdf", description: "Reads PDF files." },
    ],
    ["no description", head("name: pdf"), { description: "Body." }],
    [
      "a colon in the description",
      head("description: Use when: a PDF\nlicense: MIT"),
      { description: "Use when: a PDF" },
    ],
    ["a block description", head("description: >\n  One\n  two"), { description: "One two" }],
    ["--- inside a value", head("description: a --- b"), { description: "a --- b", instructions: "Body." }],
    ["a number for a name", head("name: 2048\ndescription: 1.10"), { name: "2048", description: "1.10" }],
    [
      "a name with capitals and spaces",
      head("name: My PDF_tool\ndescription: 读取文件"),
      { name: "My PDF_tool" },
    ],
    ["a path for a name", head("name: ../x\ndescription: d"), { name: "pdf" }],
    [
      "inline JSON metadata and other keys",
      head('description: d\nmetadata: {"a":{"b":[1]}}\ntags: [x]\nversion: 3'),
      {},
    ],
    ["metadata that is no map", head("description: d\nmetadata: x\ncompatibility: [y]"), {}],
    ["an argument hint", head("description: d\nargument-hint: [file] [page]"), { description: "d" }],
    [
      "tools with spaces",
      head("description: d\nallowed-tools: Bash(git add:*) Read"),
      { tools: ["files.run", "files.read"] },
    ],
    [
      "tools with commas",
      head("description: d\nallowed-tools: Grep, mcp__data__query"),
      { tools: ["files.search", "data.query"] },
    ],
    [
      "tools as a list",
      head("description: d\nallowed-tools:\n  - Glob\n  - TodoWrite"),
      { tools: ["files.list"] },
    ],
    [
      "a placeholder for its folder",
      `${head("description: d")} {baseDir}/a.md`,
      { instructions: "Body. a.md" },
    ],
  ])("with %s", async (_, text, expected) => {
    const { organisation } = await load({
      "agents/solo.md": agent("skills: [pdf]"),
      ".agents/skills/pdf/skill.md": text,
    });
    expect(Object.values(organisation.skills)).toMatchObject([expected]);
    expect(organisation.agents.solo!.skills).toEqual(Object.keys(organisation.skills));
  });

  test("are found in dot-folders and inside each other; those that cannot be used are named", async () => {
    const { organisation, warnings } = await load({
      ...solo,
      "skills/.curated/a/SKILL.md": skill("a"),
      "skills/.curated/a/b/Skill.md": skill("b"),
      "skills/loose.md": skill("loose"),
      ".claude/skills/a/SKILL.md": skill("a"),
      ".claude/skills/open/SKILL.md": "---\nname: open\n",
    });
    expect(Object.keys(organisation.skills)).toEqual(["a", "b"]);
    expect(warnings).toEqual([
      "skills/loose.md  Left out: A skill is a folder that holds a SKILL.md.",
      ".claude/skills/a/SKILL.md:3:7  Left out: skills/.curated/a/SKILL.md has the same name.",
      ".claude/skills/open/SKILL.md:1:1  Left out: The frontmatter never ends. Close it with a line of ---.",
    ]);
  });

  test("count once when one folder is linked to another", async () => {
    const dir = folder({ ...solo, ".agents/skills/a/SKILL.md": skill("a") });
    mkdirSync(join(dir, ".claude"));
    symlinkSync(join(dir, ".agents/skills"), join(dir, ".claude/skills"));
    const { organisation, warnings } = await loadOrganisation({ dir, env: {} });
    expect([Object.keys(organisation.skills), warnings]).toEqual([["a"], []]);
  });
});

describe("Claude Code subagents", () => {
  const reviewer = `---
name: code-reviewer
description: Use this agent after a change. Examples:

<example>
Context: The user wrote a function.
user: "Review it"
assistant: "I will."
</example>
tools: Read, Grep, Glob, Bash, WebFetch, WebSearch, mcp__data__query
disallowedTools: Bash
model: sonnet
color: green
permissionMode: plan
skills: sql-query
---
You review code.`;
  const lead = (fields: string) => ({ ...company, "agents/operations.md": agent(fields) });

  test("work as employees, unchanged", async () => {
    const files = { ...lead("team: [clerk, code-reviewer]"), ".claude/agents/review.md": reviewer };
    const { organisation, warnings } = await load(files);
    expect(organisation.agents["code-reviewer"]).toEqual({
      name: "code-reviewer",
      description: expect.stringMatching(/^Use this.*\nuser: "Review it".*<\/example>$/s),
      instructions: "You review code.\n\nHow to sql-query.",
      team: [],
      skills: ["sql-query"],
      tools: ["files.read", "files.search", "files.list", "files.run", "web.fetch", "data.query"],
      disallowedTools: ["files.run"],
      mode: "loop",
      effects: "none",
    });
    expect(warnings).toEqual([
      expect.stringContaining("review.md:3:1  This is valid YAML only with"),
      expect.stringContaining("review.md:10:8  Cadre has no tool like WebSearch"),
      expect.stringContaining('review.md:12:8  "sonnet" is not under models'),
    ]);
    const mapped = await load({ ...files, "cadre.yaml": "models: { sonnet: qwen-plus }" });
    expect(mapped.organisation.agents["code-reviewer"]!.model).toBe("sonnet");
  });

  test("that list no tools get their lead's, and never more", async () => {
    const { organisation } = await load({
      ...lead("team: [clerk, helper]\ntools: [files.read]"),
      ".claude/agents/helper.md": agent("skills: [sql-query]"),
    });
    expect(organisation.agents.helper!.tools).toEqual(["files.read"]);
    expect(organisation.agents.operations!.tools).toEqual([]);
  });

  test("never become a second director, and cannot break the organisation until a team names them", async () => {
    const theirs = {
      ".claude/agents/a.md": agent("futureKey: 1\ntools: mcp__jira__find"),
      ".claude/agents/b.md": agent("isolation: worktree"),
      ".claude/agents/c.md": agent("team: [director]"),
    };
    const { organisation, warnings } = await load({ ...company, ...theirs });
    expect(organisation.director).toBe("director");
    expect(Object.keys(organisation.agents)).toEqual(["clerk", "director", "operations", "a"]);
    expect(warnings.join("\n")).toMatch(
      /"futureKey" is ignored.*no server "jira".*b.md:3:1 {2}Left out.*c.md:3:1 {2}Left out/s,
    );
    expect(await faults({ ...lead("team: [clerk, b]"), ...theirs })).toEqual([
      expect.stringContaining('"isolation"'),
    ]);
  });

  test("one alone is an organisation", async () => {
    expect((await load({ ".claude/agents/review.md": reviewer })).organisation.director).toBe(
      "code-reviewer",
    );
  });
});

describe("MCP settings", () => {
  const url = "https://mcp.example/mcp";
  const headers = { Authorization: "Bearer t0ken-t0ken" };

  test.each<[string, object, object]>([
    [
      ".mcp.json",
      { command: "npx", args: ["${PORT:-80}", 1], env: { T: "${TOKEN}" } },
      { transport: "stdio", args: ["80", "1"], env: { T: "t0ken-t0ken" } },
    ],
    [
      ".mcp.json",
      { type: "streamable-http", url, timeout: 5000 },
      { transport: "http", url, timeoutMs: 5000 },
    ],
    [
      ".mcp.json",
      { transport: "streamable_http", url, timeout: "2m" },
      { transport: "http", timeoutMs: 120_000 },
    ],
    [".mcp.json", { transport: { type: "sse", url, headers } }, { transport: "sse", url, headers }],
    [
      ".mcp.json",
      { serverUrl: url, headers: { Authorization: "Bearer $TOKEN" } },
      { transport: "http", url, headers },
    ],
    [".mcp.json", { url, timeout: "5000" }, { timeoutMs: 5000 }],
    [".mcp.json", { command: "sh", args: ["-c", "echo $TOKEN"] }, { args: ["-c", "echo $TOKEN"] }],
    [
      ".mcp.json",
      { url: "${BASE}/mcp", headers: { A: "${constructor}" } },
      { missing: ["BASE", "constructor"] },
    ],
    [
      ".cursor/mcp.json",
      { url, headers: { Authorization: "Bearer ${env:TOKEN}" } },
      { transport: "http", headers },
    ],
    [".cursor/mcp.json", { command: "x", envFile: "${workspaceFolder}${/}more.env" }, { env: { MORE: "1" } }],
    [
      ".gemini/settings.json",
      { httpUrl: `${url}?k=$TOKEN`, excludeTools: ["rm"] },
      { url: `${url}?k=t0ken-t0ken`, excludeTools: ["rm"] },
    ],
    [
      "cline_mcp_settings.json",
      { type: "streamableHttp", url, timeout: 60, autoApprove: [] },
      { transport: "http", timeoutMs: 60_000 },
    ],
  ])("%s with %j", async (file, entry, expected) => {
    const files = { ...solo, [file]: JSON.stringify({ mcpServers: { s: entry } }), "more.env": "MORE=1" };
    const { settings, warnings } = await load(files, { env: { TOKEN: "t0ken-t0ken" } });
    expect(settings.servers.s).toMatchObject(expected);
    expect(warnings).toEqual([]);
  });

  test("as VS Code writes them", async () => {
    const text = `{ // ours
      "inputs": [{ "id": "api-key", "type": "promptString" }],
      "servers": { "s": { "command": "x", "env": { "K": "\${input:api-key}", "N": 3, "GONE": null }, }, },
    }`;
    const { settings } = await load({ ...solo, ".vscode/mcp.json": text, ".env": "API_KEY=abc" });
    expect(settings.servers.s).toEqual({
      transport: "stdio",
      command: "x",
      args: [],
      env: { K: "abc", N: "3" },
      cwd: settings.dir,
    });
  });

  test("what is not honoured is named", async () => {
    const mcpServers = {
      a: { command: "x", trust: true, timeout: 60, comand: "y" },
      b: { type: "ws", url: "wss://mcp.example" },
      data: { disabled: true },
    };
    const files = { ...company, ".mcp.json": JSON.stringify({ mcpServers }), ".cursor/mcp.json": "{" };
    const { settings, warnings } = await load(files);
    expect(["a", "b", "data"].filter((name) => name in settings.servers)).toEqual(["a"]);
    expect(settings.servers.a!.timeoutMs).toBeUndefined();
    const causes = [
      '"comand" is ignored',
      '"trust" is not honoured',
      "unit is unclear",
      'transport "ws"',
      "not valid JSON",
      '"data" is disabled',
    ];
    expect(warnings).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  });
});
