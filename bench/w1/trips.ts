// Round trips to PostgreSQL, counted on the wire, against those of another build of Cadre.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { startPostgres } from "../fleet/postgres.js";
import { W1 } from "./contestants.js";
import { printTable, printTarget, times } from "./report.js";
import { type Contestant, onStage } from "./stage.js";
import { median } from "./timing.js";

const RUNS = 5;
/** The message with which PostgreSQL ends its answer to each statement. */
const READY_FOR_QUERY = "Z".charCodeAt(0);

/** Stands between a client and the database at `url`, and counts the answers. */
async function countAnswers(url: string) {
  const { hostname, port } = new URL(url);
  const proxy = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: hostname, port: Number(port), noDelay: true });
    let unread = Buffer.alloc(0);
    database.on("data", (bytes: Buffer) => {
      // A message is one byte for its type, and then its length.
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= 5 && unread.length > unread.readInt32BE(1)) {
        if (unread[0] === READY_FOR_QUERY) counter.answers++;
        unread = unread.subarray(1 + unread.readInt32BE(1));
      }
    });
    client.on("error", () => database.destroy()).pipe(database);
    database.on("error", () => client.destroy()).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const through = Object.assign(new URL(url), { port: (proxy.address() as AddressInfo).port });
  const counter = { url: through.href, answers: 0, close: () => proxy.close() };
  return counter;
}

/** The median for one run, once its connections are open. */
async function tripsOf(contestant: Contestant, url: string): Promise<number> {
  const counter = await countAnswers(url);
  const counts: number[] = [];
  await onStage([{ ...contestant, database: counter.url }], async ([stage]) => {
    for (let run = 0; run <= RUNS; run++) {
      counter.answers = 0;
      await stage?.time();
      counts.push(counter.answers);
    }
  }).finally(counter.close);
  return median(counts.slice(1));
}

export async function trips(): Promise<void> {
  const build = process.env.CADRE_BASELINE;
  const postgres = await startPostgres();
  try {
    const count = async (contestant: Contestant) => tripsOf(contestant, await postgres.newDatabase());
    const [written, usual] = [await count(W1.written), await count(W1.usual)];
    // The script's plans are in a form that the first release cannot read, so only the graph is compared.
    const before = build === undefined ? undefined : await count({ ...W1.written, build });
    printTable("Round trips to PostgreSQL for one report", [
      ["", "This build", "CADRE_BASELINE"],
      [W1.written.name, written, before],
      [W1.usual.name, usual, undefined],
    ]);
    if (before) printTarget("At most 0.40× the baseline's", times(written / before), written / before <= 0.4);
  } finally {
    await postgres.remove();
  }
}
