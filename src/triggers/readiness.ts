import { untilAborted } from "../core/abort.js";
import { messageOf } from "../core/errors.js";
import { channelsOf, notifyFor, send } from "../notices/channels.js";
import type { Notice } from "../notices/notices.js";
import type { Engine } from "../runs/engine.js";
import { DiskFault } from "../store/probe.js";

/** Whoever asks whether the process is ready will not wait longer. */
const ANSWER_MS = 2000;
/** Nobody waits for the watch's own look, so a store that is only slow passes it. */
const LOOK_MS = 20_000;
/** A restart of the database is over within this time. A full disk does not mend itself, and is told at once. */
const PASSING_MS = 60_000;
const SEND_MS = 20_000;

interface Outage {
  key: string;
  since: number;
  /** The receivers that have had its notice. */
  told: Set<string>;
}

/** Knows whether the store takes writes, and tells people when it does not. */
export class StoreWatch {
  private readonly engine: Engine;
  private probing: Promise<void> | undefined;
  private outage: Outage | undefined;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** What keeps the store from taking a write now, if anything. */
  async fault(withinMs = ANSWER_MS): Promise<Error | undefined> {
    this.probing ??= this.engine.store.probe().finally(() => {
      this.probing = undefined;
    });
    const deadline = AbortSignal.timeout(withinMs);
    try {
      await untilAborted(this.probing, deadline);
      return undefined;
    } catch (error) {
      return deadline.aborted ? new Error("The store is locked, or does not answer.") : (error as Error);
    }
  }

  /** Throws the store's fault, once each receiver has had a try at its notice. */
  async look(): Promise<void> {
    const fault = await this.fault(LOOK_MS);
    if (!fault) {
      this.outage = undefined;
      return;
    }
    this.outage ??= { key: `store/${Date.now()}`, since: performance.now(), told: new Set() };
    const lasts = fault instanceof DiskFault || performance.now() - this.outage.since > PASSING_MS;
    const unsent = lasts ? await this.tell(this.outage, fault) : [];
    throw new Error([fault.message, ...unsent].join(" "));
  }

  /** Sends straight to the receivers, since the courier keeps its notices in the store. Returns what went wrong. */
  private async tell({ key, told }: Outage, fault: Error): Promise<string[]> {
    const { setup } = this.engine.company;
    const message = setup.redact(fault.message);
    const unsent = new Map<string, string>();
    for (const graph of [undefined, ...Object.keys(setup.organisation.graphs)]) {
      const notify = notifyFor(setup, graph);
      if (notify.on && !notify.on.includes("failed")) continue;
      const notice: Notice = {
        key,
        occasion: "failed",
        graph,
        subject: "Cadre cannot write to its store",
        lines: [message, "No run starts or goes on until that is put right."],
        facts: { error: { code: "store_failed", message } },
      };
      for (const channel of channelsOf(notify)) {
        const receiver = String(notify[channel]);
        if (told.has(receiver) || unsent.has(receiver)) continue;
        await send(setup, channel, notice, AbortSignal.timeout(SEND_MS)).then(
          () => told.add(receiver),
          (error) => unsent.set(receiver, `Its notice was not sent by ${channel}. ${messageOf(error)}`),
        );
      }
    }
    return [...unsent.values()];
  }
}
