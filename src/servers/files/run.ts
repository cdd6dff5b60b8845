import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, statSync } from "node:fs";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { ending, sandboxed, sandboxWorks } from "../sandbox.js";
import { addTool, type Workspace } from "../server.js";
import { choicesOf, commandList, permittedWords } from "./commands.js";
import { Fence } from "./fence.js";

const DEFAULT_COMMANDS =
  "npm test, npm run lint, node --test, node --check, python3 -m pytest, python3 -m unittest, python3 -m ruff check";

export function addRun(server: McpServer, { dir, env }: Workspace): void {
  const allowed = commandList(env.FILES_COMMANDS || DEFAULT_COMMANDS);

  addTool(server, "run", {
    description: `Runs a command in a sandbox with no shell and no network, where the workspace is read-only. ${choicesOf(allowed)}`,
    input: z.object({
      command: z.string().min(1).max(10_000),
      cwd: z.string().max(4096).default(".").describe("The folder to run it in"),
    }),
    output: z.object({
      exitCode: z.number(),
      stdout: z.string(),
      stderr: z.string(),
      truncated: z.boolean(),
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    timeoutMs: 120_000,
    async run({ command, cwd }, { signal }) {
      const output = await execute(permittedWords(command, allowed), new Fence(dir), cwd, signal);
      const parts = [`Exit status ${output.exitCode}`, output.stdout, output.stderr];
      return { output, text: parts.filter(Boolean).join("\n") };
    },
  });
}

async function execute(argv: string[], fence: Fence, folder: string, signal: AbortSignal) {
  const cwd = fence.readable(folder);
  if (!existsSync(cwd) || !statSync(cwd).isDirectory()) throw new Error(`There is no folder ${folder}.`);
  if (!sandboxWorks()) {
    throw new Error(
      "Commands run only in the sandbox, which needs Linux with bubblewrap and user namespaces.",
    );
  }
  const hidden = [];
  for (const { kind, absolute } of fence.walk(fence.root, () => true))
    if (kind === "private") hidden.push(absolute);
  const { command, args } = sandboxed(argv, {
    readOnly: [fence.root],
    // A link cannot be covered. What it leads to is covered in its own place, or is not shown at all.
    hidden: hidden.filter((path) => !lstatSync(path).isSymbolicLink()),
    cwd,
    env: { CI: "1", NO_COLOR: "1", RUFF_NO_CACHE: "true", npm_config_update_notifier: "false" },
  });
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], signal, killSignal: "SIGKILL" });
  const [[code], out, err] = await Promise.all([
    once(child, "close"),
    ending(child.stdout),
    ending(child.stderr),
  ]);
  if (err.text.startsWith("bwrap: "))
    throw new Error(`${argv[0]} could not start in the sandbox. ${err.text.trim()}`);
  return { exitCode: Number(code ?? 137), stdout: out.text, stderr: err.text, truncated: out.cut || err.cut };
}
