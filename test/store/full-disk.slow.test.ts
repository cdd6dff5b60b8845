import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../org/folder.js";
import { eventually } from "../schedule/office.js";
import { startService } from "../stand-ins/service.js";

const MAIN = new URL("../../dist/cli/main.js", import.meta.url).pathname;

// A limit on the size of files makes every write fail, as a full disk does, and needs no rights.
test.skipIf(spawnSync("prlimit", ["--version"]).error)(
  "while the disk takes nothing, a server is not ready and tells people; then its schedule goes on",
  async () => {
    const hook = await startService(() => ({ body: "ok" }));
    onTestFinished(hook.close);
    const dir = folder({
      "agents/clerk.md": "---\ndescription: Ticks.\n---\n",
      "cadre.yaml": `notify: { on: failed, webhook: "${hook.url}" }`,
      "graphs/tick.yaml": 'on: { schedule: [{ cron: "* * * * * *" }] }\nsteps: { say: { template: Tick. } }',
    });
    const env = { PATH: process.env.PATH };
    const server = spawn(process.execPath, [MAIN, "serve", "--port", "0", "--json", "--dir", dir], { env });
    const exited = once(server, "exit");
    onTestFinished(async () => void (server.kill("SIGKILL") && (await exited)));
    const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);
    const get = (path) => fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
    const limit = (bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
    const successes = async () =>
      (await (await get("/api/runs?status=succeeded")).text()).split('"id"').length;
    await eventually(async () => expect(await successes()).toBeGreaterThan(1));

    limit(0);
    await eventually(() => expect(hook.requests).toHaveLength(1));
    const ready = await get("/ready");
    expect([ready.status, (await get("/health")).status]).toEqual([503, 200]);
    expect(await ready.text()).toContain("Check the disk");
    expect(hook.requests[0].json.text).toContain("Cadre cannot write to its store");

    const before = await successes();
    limit("unlimited");
    await eventually(async () => expect((await get("/ready")).status).toBe(200));
    await eventually(async () => expect(await successes()).toBeGreaterThan(before));
    expect(hook.requests).toHaveLength(1);
  },
);
