import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, starterFolder } from "./starter.js";

const GRAPH = `
steps:
  sum:
    agent: operations/sales-clerk
    tool: data.query
    with: { sql: "select count(*) as n, sum(units) as units from scans" }
`;

/** Runs the graph, and stays open until its input ends so that it can be measured. */
const PROGRAM = `
  const { openCadre } = await import("${pathToFileURL(join(ROOT, "dist/index.js"))}");
  const cadre = await openCadre({ dir: process.cwd() });
  const run = await cadre.run({ graph: "sum" });
  console.log(JSON.stringify(run.error ?? run.output.rows));
  process.stdin.resume().on("end", () => cadre.close());
`;

/** The kernel's high-water marks of a process and of each of its descendants. */
function peaksMb(pid: number | string): number[] {
  const own = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024e-6;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  return [own, ...[...children].flatMap(peaksMb)];
}

test.skipIf(process.platform !== "linux")(
  "an employee sums a CSV of a million rows, with all of Cadre's processes under 500 MB",
  { timeout: 300_000 },
  async ({ annotate }) => {
    const rows = Array.from({ length: 1_000_000 }, (_, index) => `S${index},${index % 10}`);
    const dir = starterFolder({
      "data/scans.csv": `scan,units\n${rows.join("\n")}`,
      "graphs/sum.yaml": GRAPH,
    });
    const child = spawn(process.execPath, ["--input-type=module", "-e", PROGRAM], {
      cwd: dir,
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    onTestFinished(async () => {
      child.stdin.end();
      await exited;
    });

    const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
    expect(JSON.parse(printed)).toEqual([{ n: 1_000_000, units: 4_500_000 }]);
    const peaks = peaksMb(child.pid);
    const total = peaks.reduce((sum, peak) => sum + peak);
    await annotate(`${Math.round(total)} MB in ${peaks.length} processes`);
    expect(peaks.length).toBeGreaterThan(1);
    expect(total).toBeLessThan(500);
  },
);
