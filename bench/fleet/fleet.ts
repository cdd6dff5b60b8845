import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openCadre } from "../../dist/index.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface Worker {
  name: string;
  dir: string;
  /** With `--port`. */
  url: string;
  process: ChildProcess;
  exited: Promise<number | null>;
  stderr: string;
}

export async function until<T>(what: string, look: () => T | Promise<T>, { ms = 40_000, everyMs = 50 } = {}) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(everyMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/**
 * `cadre worker` processes, each in its own copy of `files`, as on machines that share no disk. `cadre` is one
 * more copy, in this process, which queues runs and drives none.
 */
export async function openFleet(files: Record<string, string>, env: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), "cadre-fleet-"));
  const workers: Worker[] = [];

  function folder(name: string): string {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name, file)), { recursive: true });
      writeFileSync(join(root, name, file), text);
    }
    return join(root, name);
  }

  async function addWorker(...flags: string[]): Promise<Worker> {
    const name = `worker-${workers.length + 1}`;
    const dir = folder(name);
    const child = spawn(process.execPath, [MAIN, "worker", "--json", "--dir", dir, ...flags], {
      env: { PATH: process.env.PATH, ...env, WORKER: name },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const exited = once(child, "exit").then(([code]) => code as number | null);
    const worker = { name, dir, url: "", process: child, exited, stderr: "" };
    workers.push(worker);
    child.stderr.on("data", (text) => (worker.stderr += text));
    const [started] = await Promise.race([once(child.stdout, "data"), exited.then(() => [])]);
    const { pid, url } = JSON.parse(started ?? "{}");
    if (!pid) throw new Error(`${name} did not start: ${started ?? ""}${worker.stderr}`);
    return Object.assign(worker, { url });
  }

  const cadre = await openCadre({ dir: folder("server"), env: { ...env, WORKER: "server" } });
  const service = await cadre.serve({ work: false });
  return {
    cadre,
    service,
    workers,
    addWorker,
    async close() {
      for (const worker of workers) worker.process.kill("SIGKILL");
      await Promise.all([...workers.map(({ exited }) => exited), cadre.close()]);
      rmSync(root, { recursive: true, force: true });
    },
  };
}

/** One agent that holds the ledger's tools, which are at LEDGER_URL. */
export const CLERK = {
  "agents/clerk.md": '---\ndescription: Keeps the ledger.\ntools: ["ledger.*"]\n---\n',
  ".mcp.json": '{ "mcpServers": { "ledger": { "type": "http", "url": "${LEDGER_URL}/${WORKER}" } } }',
};
