import { describe, expect, test } from "vitest";
import { until } from "../../bench/fleet/fleet.js";
import { onPostgresOnly } from "../store/places.js";
import { calls, fleet, hasRedis, redis } from "./setup.js";

const THREE = calls("write first", "read held", "write last");

onPostgresOnly("workers", () => {
  test("a waiting run holds no worker, and its decision and events cross processes", async () => {
    const { cadre, addWorker, submit, reaches, ledger } = await fleet({
      pay: calls("write payment"),
      look: calls("read balance"),
    });
    await addWorker("--concurrency", "1");
    const id = await submit("pay", { yes: false, id: "42" });
    const heard: string[] = [];
    const following = (async () => {
      for await (const event of cadre.events(id, { follow: true })) heard.push(`${event.seq} ${event.type}`);
    })();
    const { pending } = await reaches(id, "waiting");
    await reaches(await submit("look"), "succeeded");
    expect(ledger.writes()).toEqual([]);

    await cadre.decide(pending[0].id, { action: "approve" });
    expect((await reaches(id, "succeeded")).output).toBe("write payment");
    await following;
    expect(ledger.log.at(-1)).toEqual({ tool: "write", entry: "payment", worker: "worker-1" });
    expect(heard.map((line) => Number.parseInt(line, 10))).toEqual(heard.map((_, at) => at + 1));
    expect(heard.join()).toMatch(/pending.raised.*pending.decided.*tool.finished.*run.finished$/);
  });

  test("a run is cancelled from another process, and its worker goes on, ready and counting", async () => {
    const { cadre, addWorker, submit, reaches, called, ledger } = await fleet(
      { three: THREE, look: calls("read b") },
      { CADRE_TOKEN: "a-token" },
    );
    const { url } = await addWorker("--concurrency", "1", "--port", "0");
    const id = await submit("three");
    await called("held");
    expect((await cadre.cancel(id)).status).toBe("cancelled");
    await reaches(await submit("look"), "succeeded");
    expect(ledger.writes()).toEqual(["first"]);

    const get = (path: string) => fetch(url + path, { headers: { Authorization: "Bearer a-token" } });
    expect((await get("/ready")).status).toBe(200);
    expect(await (await get("/metrics")).text()).toContain(
      'cadre_tool_calls_total{tool="ledger.read",status="succeeded"} 1',
    );
  });

  test("a worker that froze is fenced out when it wakes, and then works again", async () => {
    const { cadre, addWorker, submit, reaches, called, ledger, letGo } = await fleet({
      three: THREE,
      look: calls("read again"),
    });
    const frozen = await addWorker();
    const id = await submit("three");
    await called("held");
    frozen.process.kill("SIGSTOP");
    letGo();
    const other = await addWorker();
    const ended = await reaches(id, "succeeded");

    other.process.kill("SIGTERM");
    await other.exited;
    frozen.process.kill("SIGCONT");
    await until("the loss to be told", () => frozen.stderr.includes(`let go of the run ${id}`));
    await reaches(await submit("look"), "succeeded");
    expect(ledger.log.filter(({ tool }) => tool === "write")).toEqual([
      { tool: "write", entry: "first", worker: frozen.name },
      { tool: "write", entry: "last", worker: other.name },
    ]);
    expect(await cadre.show(id)).toEqual(ended);
  });

  test("a write that was in flight when its worker died is not sent again", async () => {
    const { addWorker, submit, reaches, called, ledger } = await fleet({ pay: calls("write held") });
    const doomed = await addWorker();
    const id = await submit("pay");
    await called("held");
    doomed.process.kill("SIGKILL");
    await addWorker();
    expect((await reaches(id, "waiting")).pending).toMatchObject([{ kind: "unknown_outcome" }]);
    expect(ledger.writes()).toEqual(["held"]);
  });

  for (const queue of ["PostgreSQL", "Redis"]) {
    describe.skipIf(queue === "Redis" && !hasRedis)(`with the queue in ${queue}`, () => {
      test("SIGTERM lets the call in flight finish, and hands the run over ahead of the backlog", async () => {
        const { addWorker, submit, reaches, called, ledger, letGo } = await fleet(
          { two: calls("write held", "write last"), look: calls("read backlog") },
          queue === "Redis" ? { CADRE_QUEUE_URL: (await redis()).url } : {},
        );
        const leaving = await addWorker("--concurrency", "1");
        const id = await submit("two");
        await called("held");
        const behind = await submit("look");
        leaving.process.kill("SIGTERM");
        await until("the worker to be stopping", () => leaving.stderr.includes("Stopping"));
        letGo();
        expect(await leaving.exited).toBe(0);
        await reaches(id, "queued");

        await addWorker("--concurrency", "1");
        await reaches(behind, "succeeded");
        expect(ledger.log.map(({ entry, worker }) => `${entry} ${worker}`)).toEqual([
          "held worker-1",
          "last worker-2",
          "backlog worker-2",
        ]);
      });
    });
  }

  test.skipIf(!hasRedis)("a Redis that dies and comes back empty loses no run", async () => {
    const first = await redis();
    const { service, addWorker, submit, reaches } = await fleet(
      { look: calls("read a") },
      { CADRE_QUEUE_URL: first.url },
    );
    const worker = await addWorker();
    expect(await service.ready()).toBe(true);
    await first.stop();
    await until("the service to be unready", async () => !(await service.ready()));
    const id = await submit("look");
    const second = await redis(first.port);
    await reaches(id, "succeeded");
    expect(await service.ready()).toBe(true);

    await second.stop();
    worker.process.kill("SIGTERM");
    expect(await worker.exited).toBe(0);
  });
});
