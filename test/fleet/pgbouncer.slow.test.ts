import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { PGBOUNCER_ENV, startPgBouncer } from "../../bench/fleet/pgbouncer.js";
import { company } from "../company.js";
import { ends, eventually, SEND } from "../schedule/office.js";
import { postgresUrl } from "../store/places.js";
import { database } from "./setup.js";

const hasPgBouncer = !spawnSync("pgbouncer", ["--version"], { env: PGBOUNCER_ENV }).error;

test.skipIf(!postgresUrl || !hasPgBouncer)(
  "the store and the queue work through PgBouncer in session mode, and after it has been killed",
  async () => {
    const direct = await database();
    const bouncer = await startPgBouncer(direct);
    onTestFinished(bouncer.remove);
    const graphs = [{ name: "digest", description: "Mails.", steps: { send: SEND } }];
    const { cadre, sent } = await company({}, { graphs, database: bouncer.through(direct) });
    const service = await cadre.serve();
    await ends(cadre, (await cadre.submit({ graph: "digest", yes: true })).id);
    await bouncer.kill();
    expect(await service.ready()).toBe(false);
    await bouncer.start();
    await eventually(async () => expect(await service.ready()).toBe(true));
    await ends(cadre, (await cadre.submit({ graph: "digest", yes: true })).id);
    expect(sent).toHaveLength(2);
  },
);
