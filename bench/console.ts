// How long the run list and a run's page take with 100 and with 10,000 stored runs, over HTTP and in Chromium.
// Every run is really made, which takes some minutes. Build first.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listen } from "../src/http/server.js";
import { openCadre } from "../src/index.js";
import { launch } from "../test/console/chromium.js";

const SIZES = [100, 10_000];
const LIMIT = 2;
const FILES = {
  "agents/clerk.md": "---\nname: clerk\ndescription: Counts.\n---\nCount.\n",
  "graphs/count.yaml":
    "description: Counts.\nsteps:\n  a: { template: one }\n  b: { template: '${{ steps.a.output }}, two' }\n",
};

async function company(runs: number) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-console-"));
  for (const folder of ["agents", "graphs"]) mkdirSync(join(dir, folder));
  for (const [path, text] of Object.entries(FILES)) writeFileSync(join(dir, path), text);
  const cadre = await openCadre({ dir, env: {} });
  for (let n = 1; n <= runs; n++) {
    const run = await cadre.run({ graph: "count", id: `run-${n}` });
    if (run.output !== "one, two") throw new Error(`Run ${n} went wrong: ${run.error?.message}`);
    if (n % 500 === 0) console.error(`${n} runs made`);
  }
  const service = await cadre.serve();
  const { url, token, close } = await listen(cadre, service, { port: 0 });
  return {
    url,
    token,
    run: `runs/run-${runs / 2}`,
    async close() {
      await close();
      await service.stop();
      await cadre.close();
      rmSync(dir, { recursive: true });
    },
  };
}
type Company = Awaited<ReturnType<typeof company>>;

const companies: Company[] = [];
for (const size of SIZES) companies.push(await company(size));
const browser = await launch();
const page = await browser.newPage();
for (const { url, token } of companies) await page.goto(`${url}/#token=${token}`);

async function read({ url, token }: Company, ...paths: string[]): Promise<number> {
  const start = performance.now();
  for (const path of paths) {
    const response = await fetch(`${url}/api/${path}`, { headers: { Authorization: `Bearer ${token}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  }
  return performance.now() - start;
}

/** From the start of navigation until the page shows its last row. */
async function open({ url }: Company, path: string, rows: string, count: number): Promise<number> {
  await page.goto("about:blank");
  await page.goto(`${url}/#/${path}`, { waitUntil: "commit" });
  const shown = `document.querySelectorAll("${rows}").length === ${count} && performance.now()`;
  for (;;) {
    const at = await page.evaluate<number | false>(shown);
    if (at) return at;
    if ((await page.evaluate<number>("performance.now()")) > 30_000) throw new Error(`${path} never showed.`);
  }
}

const CASES: [name: string, rounds: number, time: (company: Company) => Promise<number>][] = [
  ["API: the list", 200, (at) => read(at, "runs")],
  ["API: a filter that nothing fits", 200, (at) => read(at, "runs?status=failed")],
  ["API: a run and its events", 200, (at) => read(at, at.run, `${at.run}/events`)],
  ["Browser: the list", 15, (at) => open(at, "runs", ".runs tbody tr", 50)],
  ["Browser: a run's page", 15, (at) => open(at, at.run, ".timeline .row", 3)],
];

const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;

console.log("| Median | 100 runs | 10,000 runs | Ratio |\n|---|---|---|---|");
for (const [name, rounds, time] of CASES) {
  const times = companies.map((): number[] => []);
  // In turns, so that a busy moment on the machine falls on both sizes.
  for (let round = 0; round < rounds; round++) {
    for (const [index, each] of companies.entries()) times[index]?.push(await time(each));
  }
  const [small = 0, large = 0] = times.map(median);
  console.log(
    `| ${name} | ${small.toFixed(1)} ms | ${large.toFixed(1)} ms | ${(large / small).toFixed(2)} |`,
  );
  if (!(large <= LIMIT * small)) process.exitCode = 1;
}
await browser.close();
for (const each of companies) await each.close();
