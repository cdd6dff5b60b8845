// How long the console's pages take with 100 and with 10,000 stored runs, over HTTP and in Chromium.
// One run is really made, and the others are stored as copies of it with their own ids and inputs. Build first.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listen } from "../src/http/server.js";
import { openCadre } from "../src/index.js";
import { openStore } from "../src/store/open.js";
import { launch } from "../test/console/chromium.js";

const SIZES = [100, 10_000];
const LIMIT = 2;
const WAITING = 10;
const FILES = {
  "agents/clerk.md": "---\nname: clerk\ndescription: Counts.\n---\nCount.\n",
  "graphs/count.yaml":
    "on: { schedule: [{ cron: 0 8 1 1 *, inputs: { note: a } }] }\ninputs: { note: { type: string } }\nsteps:\n  a: { template: one }\n  b: { template: '${{ steps.a.output }}, two' }\n",
  "graphs/ask.yaml": "steps: { day: { ask: Which day? } }",
};

const inputsOf = (n: number) => ({ note: `Invoice K${n}X for the month` });

async function copyRun(dir: string, id: string, runs: number): Promise<void> {
  const store = await openStore({ dir });
  const [row, events, records] = await Promise.all([store.getRun(id), store.events(id), store.records(id)]);
  const output = row?.output && (await store.result(id, row.output));
  if (!row?.output || !output) throw new Error(`The run ${id} has no output.`);
  const results: [string, string][] = [[row.output, output]];
  const copy = async (n: number) => {
    const id = `run-${n}`;
    // The older part are in threads of five, so that listing those has to get past all the others.
    const thread = n <= runs * 0.6 ? `thread-${Math.ceil(n / 5)}` : undefined;
    const job = { ...row.job, id, thread, inputs: inputsOf(n) };
    await store.createRun({ ...row, id, job, createdAt: row.createdAt - 1000 * (runs + 1 - n) }, () => "");
    const lease = await store.claim(id, "bench", 600_000);
    if (lease) await store.release(lease, { events, records: [...records], results });
  };
  await Promise.all(Array.from({ length: runs - 1 }, (_, index) => copy(index + 2)));
  await store.close();
}

async function company(runs: number) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-console-"));
  for (const folder of ["agents", "graphs"]) mkdirSync(join(dir, folder));
  for (const [path, text] of Object.entries(FILES)) writeFileSync(join(dir, path), text);
  const cadre = await openCadre({ dir, env: {} });
  const first = await cadre.run({ graph: "count", id: "run-1", inputs: inputsOf(1) });
  if (first.output !== "one, two") throw new Error(`The run went wrong: ${first.error?.message}`);
  await copyRun(dir, first.id, runs);
  for (let n = 0; n < WAITING; n++) await cadre.run({ graph: "ask" });
  const start = performance.now();
  await cadre.runs({ q: "invoice" });
  console.error(
    `The first search, which indexes all ${runs} runs, took ${Math.round(performance.now() - start)} ms`,
  );
  const [middle] = await cadre.runs({ q: `K${runs * 0.6}X` });
  const service = await cadre.serve();
  const { url, token, close } = await listen(cadre, service, { port: 0 });
  return {
    url,
    token,
    middle: middle?.createdAt,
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
for (const { url, token } of companies) {
  await page.goto(`${url}/#token=${token}`);
  await page.getByRole("navigation", { name: "Pages" }).waitFor();
}

async function read({ url, token }: Company, ...paths: string[]): Promise<number> {
  const start = performance.now();
  for (const path of paths) {
    const response = await fetch(`${url}/api/${path}`, { headers: { Authorization: `Bearer ${token}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  }
  return performance.now() - start;
}

/** Fails unless the list has that many rows, so that a search cannot be quick by finding nothing. */
async function list({ url, token }: Company, path: string, rows: number): Promise<number> {
  const start = performance.now();
  const response = await fetch(`${url}/api/${path}`, { headers: { Authorization: `Bearer ${token}` } });
  const { length } = (await response.json()) as unknown[];
  if (length !== rows) throw new Error(`${path} gave ${length} rows, and not ${rows}.`);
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
  ["API: the list", 200, (at) => list(at, "runs", 50)],
  ["API: a filter that nothing fits", 200, (at) => list(at, "runs?status=failed", 0)],
  ["API: a word that every run has", 200, (at) => list(at, "runs?q=invoice", 50)],
  ["API: that word, and one that one old run has", 200, (at) => list(at, "runs?q=invoice+k7x", 1)],
  ["API: a word that no run has", 200, (at) => list(at, "runs?q=zebra", 0)],
  ["API: a word and a date", 200, (at) => list(at, `runs?q=invoice&to=${at.middle}`, 50)],
  ["API: the inbox", 200, (at) => list(at, "pending", WAITING)],
  ["API: a run and its events", 200, (at) => read(at, at.run, `${at.run}/events`)],
  ["API: the threads", 200, (at) => list(at, "threads?limit=10", 10)],
  ["Browser: the first page", 9, (at) => open(at, "", ".listing li", 6)],
  ["Browser: a conversation", 9, (at) => open(at, "chat/thread-2", ".turns .changed", 5)],
  ["Browser: a routine", 9, (at) => open(at, "routines/count", ".runs tbody tr, .slots li", 8)],
  ["Browser: the list", 9, (at) => open(at, "runs", ".runs tbody tr", 50)],
  ["Browser: a search", 9, (at) => open(at, "runs?q=k7x", ".runs tbody tr", 1)],
  ["Browser: the inbox", 9, (at) => open(at, "inbox", ".pending", WAITING)],
  ["Browser: a run's page", 9, (at) => open(at, at.run, ".timeline .row", 3)],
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
