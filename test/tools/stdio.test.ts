import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { alive, fault, open, scratch, stdio } from "./setup.js";

const text = (text: string) => ({ type: "text", text });
const patiently = { timeout: 20_000 };

test("starts only the servers that a pattern names, once, and applies the most specific setting", async () => {
  const broken = stdio("absent");
  const settings = {
    tools: {
      "s.reply": { idempotent: true },
      "s.re*": { openWorld: false },
      "s.r*": { openWorld: true, idempotent: false },
    },
    env: { SECRET_KEY: "hidden", TZ: "Asia/Tokyo" },
  };
  const s = stdio("legacy", { env: { OWN: "1" }, excludeTools: ["crash"] });
  const { tools, call, names, log, dir } = open({ s, s2: broken }, settings);
  const [listed] = await Promise.all([tools.list(["s.*"]), call("s.pid")]);
  expect(Object.fromEntries(listed.map((tool) => [tool.name, tool]))).toMatchObject({
    "s.pid": { readOnly: true, declaresWrites: false, idempotent: true, openWorld: false },
    "s.notes.add": { readOnly: false, declaresWrites: true, idempotent: false, openWorld: true },
    "s.hang": { readOnly: false, declaresWrites: false },
    "s.reply": { idempotent: true, openWorld: false },
  });
  expect(await names("mcp__s__pid", "s.crash")).toEqual(["s.pid"]);
  await expect(call("s.crash")).rejects.toMatchObject(fault("unknown_tool"));
  await expect(call("s.pidd")).rejects.toMatchObject(fault("unknown_tool", 'Did you mean "s.pid"'));
  const { output } = await call("s.env");
  expect(output).toMatchObject({ OWN: "1", TZ: "Asia/Tokyo", cwd: dir });
  expect(output).not.toHaveProperty("SECRET_KEY");
  expect((await call("s.notes.add", {}, { effectKey: "k1" })).output).toBe("k1");
  await call("s.grow");
  await expect.poll(() => names("s.grown"), patiently).toEqual(["s.grown"]);
  expect(log()).toEqual(["started", "added"]);
});

test("reads every kind of result, resource and prompt", async () => {
  const { call, dir } = open({ s: stdio("legacy") });
  expect(await call("s.reply", { content: [text("3")], structuredContent: { result: 3 } })).toEqual({
    output: 3,
    text: "3",
    files: [],
  });
  const report = join(dir, "a report.md");
  writeFileSync(report, "");
  const result = await call("s.reply", {
    content: [
      { type: "image", mimeType: "image/png", data: btoa("pixels") },
      { type: "resource", resource: { uri: "doc://x/../../a.pdf", blob: btoa("pages") } },
      { type: "resource", resource: { uri: "doc://b", text: "embedded" } },
      { type: "resource_link", name: "report", uri: pathToFileURL(report).href },
      { type: "resource_link", name: "rules", uri: "doc://rules" },
    ],
  });
  expect(result.files).toEqual([
    expect.stringMatching(/\.cadre.files.runs._none.\w+\.png$/),
    expect.stringMatching(/\.cadre.files.runs._none.\w+\.pdf$/),
    report,
  ]);
  expect(readFileSync(result.files[0], "utf8")).toBe("pixels");
  expect(result.text).toMatch(/image\/png.*\n.*\nembedded\n\[rules\]\(doc:\/\/rules\)$/);
  expect((await call("s.list_resources")).output.resources).toMatchObject([{ uri: "doc://rules" }]);
  expect((await call("s.read_resource", { uri: "doc://rules" })).output).toBe("Be kind.");
  await expect(call("s.read_resource", { uri: "doc://none" })).rejects.toMatchObject(
    fault("tool_failed", "not found"),
  );
  expect((await call("s.list_prompts")).output.prompts).toMatchObject([{ name: "greet" }]);
  expect((await call("s.get_prompt", { name: "greet", arguments: { who: "Ada" } })).output).toBe(
    "Greet Ada.",
  );
  expect((await call("s.sized", { megabytes: 11 })).text.length).toBe(11 * 2 ** 20);
  await expect(call("s.sized", { megabytes: 65 })).rejects.toMatchObject(
    fault("tool_failed", "larger than 64 MB"),
  );
});

test("says what is known of a call that failed", async () => {
  const settings = { tools: { "s.reply": { failsWhen: "^❌" }, "s.hang": { timeout: "200ms" } } };
  const { call, log } = open({ s: stdio("legacy") }, settings);
  const failing = (_meta = {}) => call("s.reply", { isError: true, content: [text("no")], _meta });
  await expect(failing()).rejects.toMatchObject(fault("tool_failed", "no", { transient: false }));
  await expect(failing({ "cadre/retryAfterMs": 50 })).rejects.toMatchObject({
    code: "tool_failed",
    transient: true,
    retryAfterMs: 50,
  });
  await expect(failing({ "cadre/outcome": "unknown" })).rejects.toMatchObject(fault("connection_lost"));
  await expect(call("s.reply", { content: [text("❌ bounced")] })).rejects.toMatchObject(
    fault("tool_failed", "bounced"),
  );
  await expect(call("s.hang")).rejects.toMatchObject(fault("timed_out", "0.2 s"));
  await expect(call("s.crash")).rejects.toMatchObject({
    code: "connection_lost",
    message: expect.stringMatching(/code 7.*out of cheese/s),
  });
  await call("s.pid");
  expect(log()).toEqual(["started", "cancelled", "crashed", "started"]);
});

test("reports progress, passes an abort on, and leaves no descendant after close", async () => {
  const { call, log, tools } = open({ s: stdio("legacy") });
  const stop = new AbortController();
  const progress = (message: string) => stop.abort(message);
  await expect(call("s.hang", {}, { signal: stop.signal, progress })).rejects.toBe("1 of 2");
  const pids = [Number((await call("s.pid")).text), Number((await call("s.spawn")).text)];
  expect(log()).toContain("cancelled");
  expect(pids.map(alive)).toEqual([true, true]);
  await tools.close();
  await expect.poll(() => pids.some(alive), patiently).toBe(false);
  await expect(call("s.pid")).rejects.toMatchObject(fault("server_unavailable", "closed"));
});

test.skipIf(process.platform === "win32")(
  "a server that ignores its closed input does not outlive kill -9 of Cadre",
  async () => {
    const module = pathToFileURL(join(import.meta.dirname, "../../dist/tools/child.js"));
    const program = `import { Child } from "${module}"; console.log(String(new Child("sleep", ["60"], {}).process.pid));`;
    const parent = spawn(process.execPath, ["--input-type=module", "-e", program], { cwd: scratch() });
    const pid = Number((await once(parent.stdout, "data"))[0]);
    expect(alive(pid)).toBe(true);
    parent.kill("SIGKILL");
    await expect.poll(() => alive(pid), patiently).toBe(false);
  },
);

test("a server that cannot start says why, and one that lacks a variable is never started", async () => {
  const { tools, call, names, dir } = open({
    dies: stdio("", { args: ["-e", "console.error('no licence file'); process.exit(3)"] }),
    absent: stdio("", { command: "cadre-no-such-command" }),
    unset: stdio("legacy", { missing: ["API_KEY"] }),
  });
  await expect(names("dies.*")).rejects.toMatchObject({
    code: "server_unavailable",
    message: expect.stringMatching(/code 3.*no licence file/s),
  });
  await expect(call("absent.x")).rejects.toMatchObject(
    fault("server_unavailable", "was not found", { transient: false }),
  );
  expect(await names("unset.*")).toEqual([]);
  expect([tools.missing("unset.pid"), tools.missing("dies.*")]).toEqual([["API_KEY"], []]);
  await expect(call("unset.pid")).rejects.toMatchObject(fault("server_unavailable", "Set API_KEY"));
  expect(existsSync(join(dir, "server.log"))).toBe(false);
});

test("closing does not wait for a server that is still starting", async () => {
  const mute = "require('fs').writeFileSync('server.log', String(process.pid)); setInterval(() => {}, 1000)";
  const { tools, names, log } = open({ s: stdio("", { args: ["-e", mute] }) });
  const listing = names("s.*").catch((error) => error);
  await expect.poll(() => Number(log()[0]), patiently).toBeGreaterThan(0);
  await tools.close();
  expect(await listing).toMatchObject(fault("server_unavailable", "closed"));
  expect(alive(Number(log()[0]))).toBe(false);
});

test("a reply is read whatever the server has printed in front of it with no line end", async () => {
  const { call } = open({ s: stdio("legacy") });
  const words = 'A "quote", a } and a {, and at the end \\';
  for (const junk of ["Working...", "\r 50% {", 'say "', '{"level":"info"}', "\\", "\ufeff\x1b[2K进度"])
    expect((await call("s.mumble", { junk, words })).text).toBe(words);
});
