// A process that uses the built library on its parent's orders, until it is killed.
// Arguments: the library's URL, and `serve` if it is to take runs from the queue as well.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapCodeStatistics } from "node:v8";
import type { Decision, Job, RunEvent } from "../../src/index.js";

const library: typeof import("../../src/index.js") = await import(process.argv[2] ?? "");
const cadre = await library.openCadre({ dir: ".", ...JSON.parse(readFileSync("company.json", "utf8")) });

// The store may be down just as this process starts.
while (process.argv[3] === "serve" && !(await cadre.serve().catch(() => undefined))) await sleep(500);

const megabytes = (bytes: number) => Math.round(bytes / 2 ** 20 / 0.1) / 10;

const tell = (message: Message) => process.send?.(message);

const orders = {
  submit: (job: Job) => cadre.submit(job),
  resume: (id: string) => cadre.resume(id, { onEvent: (event) => void tell({ event }) }),
  rerun: (id: string, choice: { id: string; from?: string }) => cadre.rerun(id, choice),
  show: (id: string) => cadre.show(id),
  decide: (id: string, decision: Decision) => cadre.decide(id, decision, "chaos"),
  /** A server takes calls in order, so all that this process sent it earlier has landed by the answer. */
  flush: () => cadre.callTool("ledger.read", { key: "flush" }).catch(() => null),
  async memory() {
    gc?.();
    const { heapUsed, rss } = process.memoryUsage();
    const { code_and_metadata_size: code, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
    return { heapMb: megabytes(heapUsed), codeMb: megabytes(code + bytecode), residentMb: megabytes(rss) };
  },
  async events(id: string) {
    const events: RunEvent[] = [];
    for await (const event of cadre.events(id)) events.push(event);
    return events;
  },
};

export type Orders = typeof orders;
export type Reply = {
  number: number;
  value?: unknown;
  error?: { code?: string; message: string; transient?: boolean };
};
export type Message = { ready: true } | { event: RunEvent } | Reply;

process.on("message", ({ number, name, args }: { number: number; name: keyof Orders; args: unknown[] }) => {
  (orders[name] as (...args: unknown[]) => Promise<unknown>)(...args).then(
    (value) => tell({ number, value }),
    ({ code, message, transient }) => tell({ number, error: { code, message, transient } }),
  );
});
process.on("disconnect", () => void cadre.close());
tell({ ready: true });
