// npx tsx bench/waiting.ts, after a build, on Linux: what runs that wait for events cost a server, and how soon a
// signal wakes one. The two servers idle side by side, so that both meet the same load.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Cadre, openCadre } from "../src/index.js";
import { printMachine, printTable, printTarget, times } from "./w1/report.js";
import { median } from "./w1/timing.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const [FEW, MANY] = [100, 10_000];
const [SETTLE_MS, IDLE_MS] = [20_000, 60_000];
const SIGNALS = 20;
const AT_ONCE = 20;
const GRAPH = `
inputs: { invoice: { type: string } }
steps:
  paid: { wait: { event: payment, key: "\${{ inputs.invoice }}" }, timeout: 30d }
`;

async function waitingRuns(count: number): Promise<Cadre> {
  const dir = mkdtempSync(join(tmpdir(), "cadre-bench-"));
  for (const folder of ["agents", "graphs"]) mkdirSync(join(dir, folder));
  writeFileSync(join(dir, "agents/clerk.md"), "---\ndescription: Waits.\n---\n");
  writeFileSync(join(dir, "graphs/await.yaml"), GRAPH);
  const cadre = await openCadre({ dir, env: {} });
  let next = 0;
  const fill = async () => {
    while (next < count) {
      const id = `run-${next++}`;
      const { status } = await cadre.run({ graph: "await", id, inputs: { invoice: id } });
      if (status !== "waiting") throw new Error(`${id} is ${status}.`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, fill));
  return cadre;
}

async function serve(cadre: Cadre) {
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0", "--json", "--dir", cadre.dir], {
    env: {},
  });
  const { url, token } = JSON.parse(String((await once(child.stdout, "data"))[0]));
  const ofThreads = (file: string) =>
    readdirSync(`/proc/${child.pid}/task`).map((id) =>
      readFileSync(`/proc/${child.pid}/task/${id}/${file}`, "utf8"),
    );
  return {
    cadre,
    cpuMs: () => ofThreads("schedstat").reduce((sum, line) => sum + Number.parseInt(line, 10) / 1e6, 0),
    children: () => ofThreads("children").join(" ").match(/\d+/g)?.length ?? 0,
    megabytes: () =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1000,
    post: (signal: object) =>
      fetch(`${url}/api/signals`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body: JSON.stringify(signal),
      }),
    async stop() {
      child.kill();
      await Promise.all([once(child, "exit"), cadre.close()]);
      rmSync(cadre.dir, { recursive: true });
    },
  };
}

type Server = Awaited<ReturnType<typeof serve>>;

/** For each signal, the time from just before it is sent until its run has ended, and the server's CPU time in that. */
async function wakes(
  { cadre, cpuMs }: Server,
  first: number,
  send: (signal: { event: string; key: string }) => Promise<unknown>,
) {
  const taken: number[] = [];
  const worked: number[] = [];
  for (let n = first; n < first + SIGNALS; n++) {
    // The server looks at the store twice a second, and the signals should meet every part of that cycle.
    await sleep((n * 137) % 500);
    const [sent, before] = [Date.now(), cpuMs()];
    await send({ event: "payment", key: `run-${n}` });
    while (!(await cadre.show(`run-${n}`)).finishedAt) await sleep(50);
    const { status, finishedAt = "" } = await cadre.show(`run-${n}`);
    if (status !== "succeeded") throw new Error(`run-${n} has ${status}.`);
    taken.push(Date.parse(finishedAt) - sent);
    worked.push(cpuMs() - before);
  }
  return {
    slowest: Math.max(...taken),
    cells: [taken[0] ?? 0, median(taken), Math.max(...taken), Math.max(...worked)],
  };
}

printMachine();
const stores = [await waitingRuns(FEW), await waitingRuns(MANY)];
const servers = await Promise.all(stores.map(serve));
try {
  await sleep(SETTLE_MS);
  const before = servers.map((server) => server.cpuMs());
  await sleep(IDLE_MS);
  const idle = servers.map((server, index) => server.cpuMs() - (before[index] ?? 0));
  const children = servers.map((server) => server.children());
  printTable("An idle server", [
    ["Waiting runs", FEW, MANY],
    ["CPU in a minute, ms", ...idle],
    ["Memory, MB", ...servers.map((server) => server.megabytes())],
    ["Child processes", ...children],
  ]);
  const timed = servers[1] as Server;
  // Node loads `fetch` on its first call, which is no part of the server's time. The server that is timed stays cold.
  await servers[0]?.post({ event: "payment", key: "nobody" });
  const byHttp = await wakes(timed, 0, timed.post);
  const byStore = await wakes(timed, SIGNALS, (signal) => timed.cadre.signal(signal));
  printTable(`From a signal to the end of its run, at a load of ${loadavg()[0]?.toFixed(1)}`, [
    ["ms", "First", "Median", "Slowest", "Most CPU"],
    ["Over HTTP", ...byHttp.cells],
    ["From another process", ...byStore.cells],
  ]);
  const [few = 0, many = 0] = idle;
  const slowest = Math.max(byHttp.slowest, byStore.slowest);
  printTarget("No process", `${children[1]}`, children[1] === 0);
  printTarget("At most twice the idle CPU", times(many / few), many <= 2 * few);
  printTarget("Woken within a second", `${slowest} ms`, slowest <= 1000);
} finally {
  await Promise.all(servers.map((server) => server.stop()));
}
