// A process that uses the built library on its parent's orders, until it is killed. Argument: the library's URL.
import { readFileSync } from "node:fs";
import type { Decision, Job, RunEvent } from "../../src/index.js";

const library: typeof import("../../src/index.js") = await import(process.argv[2] ?? "");
const cadre = await library.openCadre({ dir: ".", ...JSON.parse(readFileSync("company.json", "utf8")) });

const tell = (message: Message) => process.send?.(message);

const orders = {
  submit: (job: Job) => cadre.submit(job),
  resume: (id: string) => cadre.resume(id, { onEvent: (event) => void tell({ event }) }),
  show: (id: string) => cadre.show(id),
  decide: (id: string, decision: Decision) => cadre.decide(id, decision, "chaos"),
  /** A server takes calls in order, so all that this process sent it earlier has landed by the answer. */
  flush: () => cadre.callTool("ledger.read", { key: "flush" }).catch(() => null),
  async events(id: string) {
    const events: RunEvent[] = [];
    for await (const event of cadre.events(id)) events.push(event);
    return events;
  },
};

export type Orders = typeof orders;
export type Reply = { number: number; value?: unknown; error?: { code?: string; message: string } };
export type Message = { ready: true } | { event: RunEvent } | Reply;

process.on("message", ({ number, name, args }: { number: number; name: keyof Orders; args: unknown[] }) => {
  (orders[name] as (...args: unknown[]) => Promise<unknown>)(...args).then(
    (value) => tell({ number, value }),
    ({ code, message }) => tell({ number, error: { code, message } }),
  );
});
process.on("disconnect", () => void cadre.close());
tell({ ready: true });
