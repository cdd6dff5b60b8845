import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const CLI = join(import.meta.dirname, "../../dist/cli/main.js");
const TOKEN = "outage-benchmark-token";

/** Writes an organisation, and starts a real `cadre serve` on it. Objects are written as JSON, which is also YAML. */
export async function serve(
  files: Record<string, string | object>,
  env: Record<string, string>,
  nodeFlags: string[] = [],
) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-outages-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  const child = spawn(process.execPath, [...nodeFlags, CLI, "--dir", dir, "serve", "--port", "0"], {
    env: { PATH: process.env.PATH, CADRE_TOKEN: TOKEN, ...env },
  });
  const ended = once(child, "exit");
  let said = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (said += chunk));
  const address = () => /http:\/\/127\.0\.0\.1:\d+/.exec(said)?.[0];
  while (!address()) {
    if (child.exitCode !== null) throw new Error(said);
    await sleep(100);
  }
  return {
    said: () => said,
    /** The most resident memory that it has had. Linux only. */
    peakMb: () =>
      Math.round(
        Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024,
      ),
    async api<T>(path: string, body?: object): Promise<T> {
      const response = await fetch(`${address()}/api/${path}`, {
        // A busy server may close an idle connection just as it is used again.
        headers: {
          authorization: `Bearer ${TOKEN}`,
          "content-type": "application/json",
          connection: "close",
        },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return (await response.json()) as T;
    },
    async stop() {
      child.kill();
      await ended;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
