import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { agent, type Files, folder } from "../org/folder.js";
import { type Answerer, startModelServer } from "../stand-ins/model.js";

export const MAIN = resolve("dist/cli/main.js");
const SERVER = resolve("test/tools/servers/legacy.mjs");

/** A process whose output can be waited for. It is killed after the test if it is still there. */
export function launch(command: string, args: string[], cwd: string, env: object = {}) {
  const child = spawn(command, args, { cwd, env: { PATH: process.env.PATH, TZ: "UTC", ...env } });
  const heard = { stdout: "", stderr: "" };
  const read = { stdout: 0, stderr: 0 };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      heard[name] += text;
    });
  }
  const ended = once(child, "close").then(([status]) => ({ status, ...heard }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  /** Waits for `pattern`, in what has come since the last match. */
  async function says(pattern: RegExp, name: keyof typeof heard = "stderr") {
    for (let over = false; ; ) {
      const text = stripVTControlCharacters(heard[name]);
      const match = pattern.exec(text.slice(read[name]));
      if (match) {
        read[name] += match.index + match[0].length;
        return match;
      }
      if (over) throw new Error(`It ended without saying ${pattern}:\n${heard.stdout}\n${heard.stderr}`);
      over = await Promise.race([once(child[name], "data").then(() => false), ended.then(() => true)]);
    }
  }
  return { child, ended, says };
}

/** The command line, started in `dir`. */
export function commandsIn(dir: string, env: object = {}) {
  const start = (...args: string[]) => launch(process.execPath, [MAIN, ...args], dir, env);
  const cadre = (...args: string[]) => start(...args).ended;
  async function json(...args: string[]) {
    const { stdout, ...rest } = await cadre(...args, "--json");
    return { ...rest, value: JSON.parse(stdout) };
  }
  return { dir, env, start, cadre, json };
}

export const graph = (steps: object, rest: object = {}) =>
  JSON.stringify({ description: "A test.", steps, ...rest });

/** A step in which the clerk calls a tool of the `desk` server. */
export const desk = (tool: string, args: object = {}, rest: object = {}) => ({
  agent: "clerk",
  tool: `desk.${tool}`,
  with: args,
  ...rest,
});

/** A step that gives back `text` as a tool's result, once it is allowed to. */
export const echo = (text: string, rest: object = {}) =>
  desk("reply", { content: [{ type: "text", text }] }, rest);

/** A director over a clerk who holds a real MCP server. `steps` become the graph `job`. */
export async function office(
  steps?: object,
  { files = {}, model }: { files?: Files; model?: Answerer } = {},
) {
  const dir = folder({
    "agents/director.md": agent("team: [clerk]"),
    "agents/clerk.md": agent('tools: ["desk.*"]'),
    ".mcp.json": JSON.stringify({
      mcpServers: { desk: { command: process.execPath, args: [SERVER, "stdio"] } },
    }),
    ...(steps && { "graphs/job.yaml": graph(steps) }),
    ...files,
  });
  const endpoint = model && (await startModelServer(model));
  onTestFinished(() => endpoint?.close());
  const file = join(dir, "server.log");
  const log = () => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []);
  return { ...commandsIn(dir, endpoint?.env), log, requests: endpoint?.requests ?? [] };
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
