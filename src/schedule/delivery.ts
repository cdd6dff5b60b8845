import { toMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import { type Delivery, NOTICES } from "../core/run.js";
import type { Engine } from "../runs/engine.js";
import { type Channel, send } from "./channels.js";
import type { Notice } from "./notices.js";

/** The pause after each failed try. The first two are short enough for a command to wait out. */
const PAUSES_MS = ["1s", "2s", "30s", "2m", "10m", "30m", "1h", "3h", "6h", "12h"].map(toMs);
const TRY_MS = { webhook: 10_000, mail: 60_000 };
/** Longer than any try: after it, the process that made the claim is taken to have died. */
const CLAIM_MS = 90_000;
const KEPT_MS = toMs("30d");

/** It outlives the sending, so that the same news is not sent again. */
export type Progress = Delivery & {
  version: 1;
  /** While pending: no try may start before this. Afterwards: when it was sent, or given up. */
  at: number;
};

export const deliveryKey = (notice: Notice, channel: Channel): string => `${notice.key}/${channel}`;

/** Makes one try, if one is due and no other process is making it. `tried` says whether it did. */
export async function attempt(
  { store: { documents }, company }: Engine,
  notice: Notice,
  channel: Channel,
  signal: AbortSignal,
): Promise<Progress & { tried: boolean }> {
  const key = deliveryKey(notice, channel);
  const stored = (await documents.get(NOTICES, key)) as Progress | undefined;
  if (stored && (stored.status !== "pending" || stored.at > Date.now())) return { ...stored, tried: false };
  const tries = (stored?.tries ?? 0) + 1;
  const base = { version: 1, occasion: notice.occasion, channel, tries } as const;
  const claim: Progress = { ...base, status: "pending", at: Date.now() + CLAIM_MS };
  if (!(await documents.swap(NOTICES, key, stored, claim))) return { ...claim, tried: false };

  const { setup } = company;
  const deadline = AbortSignal.timeout(TRY_MS[channel]);
  const outcome = await send(setup, channel, notice, AbortSignal.any([signal, deadline])).then(
    (status): Progress => ({ ...base, status, at: Date.now() }),
    (thrown): Progress => {
      const pause = PAUSES_MS[tries - 1];
      // Reading `deadline` here also keeps it from being collected, and so lost, during the try.
      const error = deadline.aborted ? "There was no answer in time." : setup.redact(messageOf(thrown));
      return { ...base, status: pause ? "pending" : "failed", at: Date.now() + (pause ?? 0), error };
    },
  );
  await documents.put(NOTICES, key, outcome);
  return { ...outcome, tried: true };
}

export async function forgetOldDeliveries({ store: { documents } }: Engine): Promise<void> {
  for (const [key, { status, at }] of (await documents.list(NOTICES)) as [string, Progress][]) {
    if (status !== "pending" && at < Date.now() - KEPT_MS) await documents.delete(NOTICES, key);
  }
}
