import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { freePort, until } from "../../bench/fleet/fleet.js";
import { company } from "../company.js";
import { folder, load, solo } from "../org/folder.js";
import { onPostgresOnly } from "../store/places.js";
import { database, hasRedis, redis } from "./setup.js";

const files = { "graphs/hello.yaml": "steps: { say: { template: Hello } }" };

async function loaded(env: object) {
  const script = fileURLToPath(new URL("loads.mjs", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, folder({ ...solo, ...files })], {
    env,
  });
  expect(JSON.parse(stdout).output).toBe("Hello");
  return JSON.parse(stdout).loaded;
}

test("with nothing configured, no package for PostgreSQL, the queue or traces loads", async () => {
  expect(await loaded({})).toEqual(["@photostructure/sqlite"]);
});

test("a queue without PostgreSQL is refused", async () => {
  const { cadre } = await company({}, { config: { queue: `redis://127.0.0.1:${await freePort()}` } });
  await expect(cadre.serve()).rejects.toThrow("Set `database` to a postgres:// URL");
});

onPostgresOnly("the queue", () => {
  test("loads BullMQ, and no Redis client", async () => {
    expect(await loaded({ CADRE_DATABASE_URL: await database() })).toEqual(["pg", "bullmq"]);
  });

  test("is made safely by many that start at once, and each run is driven once", async () => {
    const { reopen } = await company({}, { files, database: await database() });
    const all = await Promise.all([reopen(), reopen(), reopen(), reopen()]);
    const problems: string[] = [];
    await Promise.all(all.map((each) => each.serve({ onProblem: (message) => problems.push(message) })));
    const ids = ["0", "7", "a:b", "a.b"];
    await Promise.all(all.flatMap((each) => ids.map((id) => each.submit({ graph: "hello", id }))));
    for (const id of ids) {
      const turns = [];
      for await (const event of all[0].events(id, { follow: true }))
        if (event.type === "run.finished") turns.push(event.status);
      expect(turns).toEqual(["succeeded"]);
    }
    expect(problems).toEqual([]);
  });

  test("names a Redis that is not there, without its password", async () => {
    const place = `127.0.0.1:${await freePort()}`;
    const { cadre } = await company(
      {},
      { database: await database(), config: { queue: `redis://:hunter2@${place}` } },
    );
    const { message } = await cadre.serve().catch((error) => error);
    expect(message).toContain(`Cannot use the queue in redis://${place}`);
    expect(message).not.toContain("hunter2");
  });

  test("refuses an address that is not Redis's", async () => {
    const { cadre } = await company({}, { database: await database(), config: { queue: "not-a-url" } });
    await expect(cadre.serve()).rejects.toThrow("`queue` is not a Redis URL");
  });

  test.skipIf(!hasRedis)("keeps two organisations apart in one Redis", async () => {
    const config = { queue: (await redis()).url };
    const { cadre: idle } = await company({}, { files, config, database: await database() });
    const { cadre: busy } = await company({}, { files, config, database: await database() });
    await idle.serve({ work: false });
    await idle.submit({ graph: "hello", id: "same" });
    await busy.serve();
    await busy.submit({ graph: "hello", id: "same" });
    await until("the run", async () => (await busy.show("same")).status === "succeeded");
    expect((await idle.show("same")).status).toBe("queued");
  });
});

test("the manual's settings load", async () => {
  const page = readFileSync(new URL("../../docs/fleet.md", import.meta.url), "utf8");
  const env = { DATABASE_URL: "postgres://db.invalid/cadre", REDIS_PASSWORD: "hunter2" };
  const { settings } = await load({ ...solo, "cadre.yaml": /```yaml\n(.*?)```/s.exec(page)[1] }, { env });
  expect(settings).toMatchObject({
    database: env.DATABASE_URL,
    queue: "redis://:hunter2@cache.internal:6379",
  });
});
