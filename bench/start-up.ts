// npx tsx bench/start-up.ts, after a build: the starter company's weekly report against a bare import of
// the six packages that Cadre is built on. Each run is a new process, timed until it exits.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { printMachine, printTable, printTarget, times } from "./w1/report.js";
import { median } from "./w1/timing.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PACKAGES = [
  "@langchain/langgraph",
  "@langchain/openai",
  "@langchain/mcp-adapters",
  "@modelcontextprotocol/sdk/client/index.js",
  "zod",
  "winston",
];
const ROUNDS = 7;
const MOST = 1.7;

/** Throws if the process fails, as `cadre run` does unless the run succeeds. */
function timed(...args: string[]): number {
  const started = performance.now();
  execFileSync(process.execPath, args, { cwd: ROOT, env: { PATH: process.env.PATH }, stdio: "pipe" });
  return performance.now() - started;
}

function round() {
  const dir = mkdtempSync(join(tmpdir(), "cadre-bench-"));
  const report = () => timed("dist/cli/main.js", "run", "--graph", "weekly-report", "--dir", dir);
  try {
    timed("dist/cli/main.js", "init", dir);
    const imports = timed("--input-type=module", "-e", PACKAGES.map((name) => `import "${name}";`).join(""));
    return { imports, first: report(), later: report() };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

printMachine();
// Fills the disk cache.
round();
const rounds = Array.from({ length: ROUNDS }, round);
const of = (what: keyof (typeof rounds)[number]) => median(rounds.map((each) => each[what]));
printTable("Start-up", [
  ["", "ms"],
  ["Importing the six packages", of("imports")],
  ["The weekly report, first run in a new folder", of("first")],
  ["The weekly report, second run", of("later")],
]);
const ratio = Math.max(of("first"), of("later")) / of("imports");
printTarget(`At most ${times(MOST)} the imports`, times(ratio), ratio <= MOST);
