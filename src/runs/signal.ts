import { randomUUID } from "node:crypto";
import { parsed, wrongCall } from "../core/calls.js";
import { MOST_DATA_BYTES, type Signal, type SignalReceipt, signalSchema } from "../core/signals.js";
import { announceQueued, type Engine } from "./engine.js";

/** Records that something happened `at` a time, and queues the runs that wait for it. */
export async function signal(engine: Engine, given: Signal, at = Date.now()): Promise<SignalReceipt> {
  const { event, key, data = null, id = randomUUID() } = parsed(signalSchema, given);
  if (Buffer.byteLength(JSON.stringify(data)) > MOST_DATA_BYTES)
    throw wrongCall(
      `A signal's data can be up to ${MOST_DATA_BYTES / 1e6} MB. Send the address of anything larger.`,
    );
  const shown = engine.company.setup.redact({ event, key: String(key), data });
  const receipt = await engine.store.signals.send({ ...shown, id, at });
  for (const runId of receipt.status === "delivered" ? receipt.runs : []) {
    await engine.driving.get(runId)?.poll();
    announceQueued(engine, runId);
  }
  return receipt;
}
