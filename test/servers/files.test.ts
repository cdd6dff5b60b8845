import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { createServer } from "../../src/servers/files/server.js";
import { sandboxWorks } from "../../src/servers/sandbox.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

const SECRETS = [".env", ".env.local", "app/.ENV", ".cadre/state", ".git/config", "vault/keys"];

async function open(files: Record<string, string | Buffer> = {}, env = {}) {
  const all = {
    "notes.txt": "\uFEFFone\r\nTwo (2)\r\nthree\r\n",
    "docs/guides/入门 1.md": "# Start",
    "agents/boss.md": "boss",
    "skills/own/SKILL.md": "own",
    "library/shared/steps.yaml": "shared",
    ...Object.fromEntries(SECRETS.map((path) => [path, "SECRET"])),
    ...files,
  };
  const top = scratch({
    "company-2/outside.txt": "SECRET",
    ...Object.fromEntries(Object.entries(all).map(([path, text]) => [`company/${path}`, text])),
  });
  const dir = join(top, "company");
  const links = {
    out: "../company-2",
    "key.txt": ".env",
    ".env.production": "vault/keys",
    team: "agents",
    "skills/shared": "../library/shared",
    dangling: "../company-2/new.txt",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
  const read = (path: string) => readFileSync(join(dir, path), "utf8");
  return { dir, read, ...(await connect(createServer, { dir, env })) };
}

const refusal = (message: RegExp) => ({ isError: true, text: expect.stringMatching(message) });

describe("files", () => {
  it("reads a file or some of its lines", async () => {
    const { call, dir } = await open({
      "big.txt": "line\n".repeat(300_000),
      "a.bin": Buffer.from([0xff, 0]),
    });
    expect((await call("read", { path: join(dir, "notes.txt") })).text).toBe("one\r\nTwo (2)\r\nthree\r\n");
    expect((await call("read", { path: "notes.txt", line: 2, limit: 1 })).output).toEqual({
      path: "notes.txt",
      content: "Two (2)\r\n",
      lineCount: 3,
      truncated: false,
    });
    expect((await call("read", { path: "big.txt" })).text.slice(-40)).toContain(
      "Cut in line 200001 of 300000",
    );
    expect(await call("read", { path: "a.bin" })).toMatchObject(refusal(/not UTF-8/));
    expect(await call("read", { path: "docs" })).toMatchObject(refusal(/not a file/));
    expect(await call("read", { path: "nope" })).toMatchObject(refusal(/no file nope/));
  });

  it("writes into new folders, and edits keeping the BOM, line ends and mode", async () => {
    const { call, read, dir } = await open();
    const written = await call("write", { path: "src/agents/a.txt", content: "好 好" });
    expect(written.output).toEqual({ path: "src/agents/a.txt", bytes: 7 });
    for (const path of ["new/", "notes.txt/a.txt"])
      expect(await call("write", { path, content: "" })).toMatchObject(refusal(/not a file|cannot be made/));
    const edit = { path: "src/agents/a.txt", oldText: "好", newText: "$&" };
    expect(await call("edit", edit)).toMatchObject(refusal(/2 times/));
    expect((await call("edit", { ...edit, all: true })).output.replacements).toBe(2);
    expect(read(edit.path)).toBe("$& $&");
    expect(await call("edit", edit)).toMatchObject(refusal(/does not hold/));
    chmodSync(join(dir, "notes.txt"), 0o700);
    await call("edit", { path: "notes.txt", oldText: "one\nTwo", newText: "1\n2" });
    expect(read("notes.txt")).toBe("\uFEFF1\r\n2 (2)\r\nthree\r\n");
    expect(statSync(join(dir, "notes.txt")).mode & 0o777).toBe(0o700);
  });

  it("lists and searches", async () => {
    const { call } = await open({
      "node_modules/x/a.md": "two",
      "slow.log": `${"a".repeat(60)}!`,
      "many.log": "z\n".repeat(201),
    });
    expect((await call("list", { path: "docs" })).text).toBe("docs/guides/");
    expect((await call("list", { glob: "*.md" })).text).toBe(
      "agents/boss.md\ndocs/guides/入门 1.md\nskills/own/SKILL.md",
    );
    expect((await call("search", { query: "two (" })).output.matches).toEqual([
      { path: "notes.txt", line: 2, text: "Two (2)" },
    ]);
    expect((await call("search", { query: "^th.*e$", regex: true })).text).toBe("notes.txt:3: three");
    expect((await call("search", { query: "z", path: "many.log" })).output.truncated).toBe(true);
    expect(await call("search", { query: "(a+)+$", regex: true })).toMatchObject(refusal(/too slow/));
  });

  it("keeps secrets and the outside from every tool", async () => {
    const { call, dir, read } = await open();
    const outside = ["../company-2/outside.txt", join(dir, "../company-2/outside.txt"), "out/outside.txt"];
    for (const path of [...SECRETS, "key.txt", "docs/../.env", ...outside]) {
      const calls = {
        read: {},
        list: {},
        search: { query: "S" },
        write: { content: "" },
        edit: { oldText: "S", newText: "" },
      };
      for (const [tool, args] of Object.entries(calls)) {
        expect(await call(tool, { path, ...args }), `${tool} ${path}`).toMatchObject(
          refusal(/is private|is outside/),
        );
      }
    }
    expect((await call("search", { query: "SECRET" })).output.matches).toEqual([]);
    expect((await call("list", { glob: "**" })).text).not.toMatch(/\.env|\.cadre|\.git|keys|outside/i);
    expect(await call("write", { path: "dangling", content: "" })).toMatchObject(refusal(/leads nowhere/));
    expect(await call("write", { path: "out/new.txt", content: "" })).toMatchObject(refusal(/is outside/));
    expect(existsSync(join(dir, "out/new.txt"))).toBe(false);
    expect(read(".env")).toBe("SECRET");
  });

  it("lets no agent change agents, skills, graphs or settings", async () => {
    const { call, read } = await open();
    const own = [
      "agents/boss.md",
      "Agents/x.md",
      "skills/new/steps.yaml",
      "graphs/x.yaml",
      "cadre.yaml",
      ".mcp.json",
    ];
    const others = [
      ".claude/settings.json",
      ".cursor/mcp.json",
      "app/.agents/x",
      "AGENTS.md",
      "app/CLAUDE.md",
      "opencode.json",
    ];
    const indirect = [
      "team/boss.md",
      "library/shared/steps.yaml",
      "docs/../cadre.yaml",
      "cadre.yaml.",
      "node_modules/x.js",
    ];
    for (const path of [...own, ...others, ...indirect]) {
      expect(await call("write", { path, content: "x" }), path).toMatchObject(refusal(/is read-only/));
    }
    expect(await call("edit", { path: "agents/boss.md", oldText: "b", newText: "" })).toMatchObject(
      refusal(/is read-only/),
    );
    expect([read("agents/boss.md"), (await call("read", { path: "agents/boss.md" })).text]).toEqual([
      "boss",
      "boss",
    ]);
  });

  it("offers docs as resources", async () => {
    const { client } = await open();
    const { resources } = await client.listResources();
    expect(resources).toMatchObject([{ name: "guides/入门 1.md", mimeType: "text/markdown" }]);
    expect((await client.readResource({ uri: resources[0]!.uri })).contents).toMatchObject([
      { text: "# Start" },
    ]);
    await expect(client.readResource({ uri: "docs:///..%2F.env" })).rejects.toThrow("is private");
  });

  it("refuses commands that are not on the list", async () => {
    const { call } = await open();
    for (const command of ["node a.js", "npm testx", "npm", " "]) {
      expect(await call("run", { command })).toMatchObject(refusal(/not allowed.*npm test/));
    }
    expect(await call("run", { command: "npm test && ls" })).toMatchObject(refusal(/no shell/));
    expect(await call("run", { command: "npm test", cwd: ".." })).toMatchObject(refusal(/is outside/));
  });
});

describe.skipIf(!sandboxWorks())("files.run (needs bubblewrap)", () => {
  it("reports a failing test as a result", async () => {
    const { call } = await open({
      "app/package.json": '{ "scripts": { "test": "node check.js" } }',
      "app/check.js": "console.log('1 failed'); process.exit(3)",
    });
    const { output } = await call("run", { command: "npm test", cwd: "app" });
    expect(output).toMatchObject({ exitCode: 3, stdout: expect.stringContaining("1 failed") });
  });

  it("shows a command no secret, variable or network, and lets it change nothing", async () => {
    const script = `const fs = require("fs");
      const works = (act) => { try { return act() !== ""; } catch { return false; } };
      console.log(JSON.stringify({
        read: process.argv.slice(2).filter((path) => works(() => fs.readFileSync(path, "utf8"))),
        wrote: ["notes.txt", "new.txt", "/tmp/a"].filter((path) => works(() => fs.writeFileSync(path, "x"))),
        inherited: "VITEST" in process.env,
        networks: Object.keys(require("os").networkInterfaces()),
      }));`;
    const { call } = await open({ "look.cjs": script }, { FILES_COMMANDS: "node look.cjs, absent" });
    const command = `node look.cjs "docs/guides/入门 1.md" key.txt out/outside.txt ${SECRETS.join(" ")}`;
    expect(JSON.parse((await call("run", { command })).output.stdout)).toEqual({
      read: ["docs/guides/入门 1.md"],
      wrote: ["/tmp/a"],
      inherited: false,
      networks: ["lo"],
    });
    expect(await call("run", { command: "absent" })).toMatchObject(refusal(/absent could not start/));
  });

  it("keeps the end of long output", async () => {
    const { call } = await open({}, { FILES_COMMANDS: "seq" });
    const { output } = await call("run", { command: "seq 100000" });
    expect([output.truncated, output.stdout.length, output.stdout.slice(-7)]).toEqual([
      true,
      100_000,
      "100000\n",
    ]);
  });
});
