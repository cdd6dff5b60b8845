// Follows docs/tutorial.md from top to bottom. It saves the page's files, runs its commands, and compares their output.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { folder } from "../org/folder.js";
import { type Answer, startModelServer } from "../stand-ins/model.js";
import { ROOT } from "./starter.js";

const PAGE = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");
const BLOCKS = [...PAGE.matchAll(/^```(\w+)(?: file=(\S+))?\n(.*?)^```/gms)].map(([, kind, file, body]) => ({
  kind,
  file,
  body,
}));
const OUTLINE = BLOCKS.find(({ kind, file }) => kind === "json" && !file).body;

/** The stand-in's replies, in order. Where a model would write words, it gives the page's notes in angle brackets. */
const REPLIES: Answer[] = [
  "<the baker's answer>",

  OUTLINE,
  "<the baker's answer>",
  "<the buyer's answer>",

  { json: { steps: [{ find: "<a task for the buyer>", agent: "buyer" }] } },
  { calls: [{ tool: "pantry_stock" }] },
  "<the buyer's answer>",

  { json: { steps: [{ do: "<a task for the buyer>", agent: "buyer" }] } },
  { calls: [{ tool: "pantry_order", args: { item: "flour", kilos: 25 } }] },
  "<the buyer's answer>",
];

const APPROVAL_ID = /\b[0-9a-f]{16}\b/g;

/** Takes out what differs from one reader to the next: ids, times, the folder, the console's link and the login name. */
const steady = (printed: string) =>
  printed
    .replace(/\d{8}(-[0-9a-f]{10}|T\d{6}Z)/g, "RUN")
    .replace(APPROVAL_ID, "ID")
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g, "TIME")
    .replace(/\d{4}-\d\d-\d\d/g, "DATE")
    .replace(/\b(\d+m \d+s|[\d.]+m?s)\b/g, "DURATION")
    .replace(/^Serving .*?\. The/m, "Serving FOLDER. The")
    .replace(/:\d+\/#token=\S+/, ":PORT/#token=TOKEN")
    .replace(/^ {2}approve {2}\S+/m, "  approve  LOGIN");

/** The file at `path` after a diff of one line. */
function patched(path: string, diff: string): string {
  const [, before, after] = /^-(.*)\n\+(.*)/.exec(diff);
  const old = readFileSync(path, "utf8");
  expect(old).toContain(before);
  return old.replace(before, after);
}

function save(path: string, kind: string, body: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, kind === "diff" ? patched(path, body) : body);
}

/** Resolves when the schedule has made a run, beside the one that the page makes by hand. */
async function scheduledRun(dir: string): Promise<void> {
  const cadre = await openCadre({ dir, env: {} });
  onTestFinished(() => cadre.close());
  const succeeded = async () => (await cadre.runs({ graph: "restock", status: "succeeded" })).length;
  await expect.poll(succeeded, { timeout: 60_000 }).toBeGreaterThan(1);
}

/** Runs a command in a shell, with `npx cadre` as the built program. A server gets a free port, and then Ctrl-C. */
async function run(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const serves = command.endsWith(" serve");
  const line = `exec ${command.replace(/^npx cadre/, '"$0" "$1"')} ${serves ? "--port 0" : ""} 2>&1`;
  const args = ["-c", line, process.execPath, join(ROOT, "dist/cli/main.js")];
  const child = spawn("sh", args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill());
  const [printed, [status]] = await Promise.all([
    text(child.stdout),
    once(child, "exit"),
    serves && scheduledRun(cwd).then(() => child.kill("SIGINT")),
  ]);
  return { printed, status };
}

test("the tutorial installs this version, and only packages that the test has", () => {
  const { name, version, dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const [tarball, ...others] = /^npm install (.*)/m.exec(PAGE)[1].split(" ");
  expect(basename(tarball)).toBe(`${name}-${version}.tgz`);
  expect(Object.keys(dependencies)).toEqual(expect.arrayContaining(others));
});

test("each command of the tutorial prints what the page shows", { timeout: 300_000 }, async () => {
  const replies = [...REPLIES];
  const model = await startModelServer(() => replies.shift());
  onTestFinished(() => model.close());
  const dir = folder({});
  // This takes the place of the page's `npm install`, which needs a registry.
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  const env = { PATH: process.env.PATH, OPENAI_BASE_URL: model.url };
  let approvalId = "";

  for (const { kind, file, body } of BLOCKS) {
    if (file) save(join(dir, file), kind, body);
    if (kind !== "console") continue;
    for (const [, command, shown] of body.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const { printed, status } = await run(command.replace(APPROVAL_ID, approvalId), dir, env);
      expect.soft(steady(printed), command).toBe(steady(shown));
      expect(status, command).toBe(shown.includes("is waiting") ? 3 : 0);
      approvalId = printed.match(APPROVAL_ID)?.[0] ?? approvalId;
    }
  }
  expect(replies).toEqual([]);
  expect(model.requests[0].headers.authorization).toBe("Bearer your-key-here");
  // The page says that the buyer is given the baker's answer.
  expect(JSON.stringify(model.requests[3].body)).toContain("<the baker's answer>");
});
