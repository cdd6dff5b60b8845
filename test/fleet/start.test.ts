import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { ends, office } from "../schedule/office.js";
import { postgresUrl } from "../store/places.js";
import { database } from "./setup.js";

test.skipIf(!postgresUrl)(
  "a worker whose first connection is cut says so, and can be started again",
  async () => {
    const url = new URL(await database());
    const { hostname, port } = url;
    let ofQueue = 0;
    const line = createServer((near) =>
      near
        .on("error", () => {})
        .once("data", (startUp) => {
          // The queue connects first, and then its worker.
          if (startUp.includes("cadre-queue") && ++ofQueue === 2) return near.end();
          const far = connect(Number(port || 5432), hostname).on("error", () => {});
          far.write(startUp);
          near.pipe(far).pipe(near);
        }),
    );
    await once(line.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void line.close());
    url.host = `127.0.0.1:${(line.address() as any).port}`;
    const { cadre } = await office({}, { database: url.href });
    await expect(cadre.serve()).rejects.toThrow(/Cannot use the queue in PostgreSQL/);
    await cadre.serve();
    await ends(cadre, (await cadre.submit({ graph: "digest" })).id);
  },
);
