import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openTools } from "../../src/tools/open.js";

export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "cadre-tools-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export const stdio = (name: string, more = {}) => ({
  transport: "stdio",
  command: process.execPath,
  args: [join(import.meta.dirname, "servers", `${name}.mjs`), "stdio"],
  env: {},
  ...more,
});

export function open(servers: any, settings: any = {}, functions: any[] = []) {
  const dir = scratch();
  const tools = openTools({ dir, servers, tools: {}, env: {}, ...settings }, functions);
  onTestFinished(() => tools.close());
  const call = (name: string, args = {}, context = {}): Promise<any> =>
    tools.call(name, args, {
      signal: new AbortController().signal,
      context: {},
      progress() {},
      ask: async () => undefined,
      ...context,
    });
  const names = async (...patterns: string[]) => (await tools.list(patterns)).map((tool) => tool.name);
  const log = () => readFileSync(join(dir, "server.log"), "utf8").trim().split("\n");
  return { dir, tools, call, names, log };
}

/** An ended process that nobody has collected, as happens in containers, does not count. */
export function alive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const fault = (code: string, text = "", more = {}) => ({
  code,
  message: expect.stringContaining(text),
  ...more,
});
