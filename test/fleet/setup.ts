import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { CLERK, freePort, openFleet, until } from "../../bench/fleet/fleet.js";
import { startLedger } from "../../bench/fleet/ledger.js";
import { makePlace } from "../store/places.js";

export async function database(): Promise<string> {
  const place = await makePlace("postgres");
  onTestFinished(() => place.remove());
  return place.options.database;
}

export const hasRedis = !spawnSync("redis-server", ["--version"]).error;

export async function redis(port?: number) {
  port ??= await freePort();
  const server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""]);
  const exited = once(server, "exit");
  const stop = async () => void (server.kill("SIGKILL") && (await exited));
  onTestFinished(stop);
  let said = "";
  server.stdout.on("data", (text) => (said += text));
  await until("Redis", () => said.includes("Ready to accept"));
  return { url: `redis://127.0.0.1:${port}`, port, stop };
}

/** A fleet around a ledger. The first call for an entry that starts with `held` gets no reply until `letGo`. */
export async function fleet(graphs: Record<string, string>, env = {}, files = {}) {
  let letGo = () => {};
  const gate = new Promise<void>((resolve) => (letGo = resolve));
  const seen = new Set<string>();
  const ledger = await startLedger(
    ({ entry }) => entry.startsWith("held") && !seen.has(entry) && seen.add(entry) && gate,
  );
  onTestFinished(() => ledger.close());
  const written = Object.entries(graphs).map(([name, text]) => [`graphs/${name}.yaml`, text]);
  const opened = await openFleet(
    { ...CLERK, ...Object.fromEntries(written), ...files },
    { CADRE_DATABASE_URL: await database(), LEDGER_URL: ledger.url, ...env },
  );
  onTestFinished(() => opened.close());
  const { cadre } = opened;
  return {
    ...opened,
    ledger,
    letGo,
    submit: async (graph: string, job = {}) => (await cadre.submit({ graph, yes: true, ...job })).id,
    called: (entry: string) => until(entry, () => ledger.log.find((call) => call.entry === entry)),
    reaches: (id: string, status: string) =>
      until(`${id} to be ${status}`, async () => {
        const run = await cadre.show(id);
        if (run.status === "failed" && status !== "failed") throw new Error(run.error.message);
        return run.status === status && run;
      }),
  };
}

/** A graph that makes these calls in order: `write a`, `read b`. */
export const calls = (...lines: string[]) =>
  JSON.stringify({
    steps: Object.fromEntries(
      lines.map((line, at) => {
        const [tool, entry] = line.split(" ");
        return [`s${at}`, { tool: `ledger.${tool}`, with: { entry }, needs: at ? [`s${at - 1}`] : [] }];
      }),
    ),
  });
