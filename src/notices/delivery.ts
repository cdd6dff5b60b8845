import { toMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import { type Delivery, NOTICES } from "../core/run.js";
import type { Engine } from "../runs/engine.js";
import { type Channel, send } from "./channels.js";
import type { Notice } from "./notices.js";
import { sendToPerson } from "./personal.js";

/** The pause after each failed try. The first two are short enough for a command to wait out. */
const PAUSES_MS = ["1s", "2s", "30s", "2m", "10m", "30m", "1h", "3h", "6h", "12h"].map(toMs);
const TRY_MS = { webhook: 10_000, slack: 10_000, mail: 60_000 };
/** No try takes this long, so a process whose claim is older is assumed to have died. */
const CLAIM_MS = 90_000;
const KEPT_MS = toMs("30d");

/** A delivery's record is kept after it was sent, so that the same news is not sent again. */
export type Progress = Delivery & {
  version: 1;
  /** For a pending delivery this is the time of its next try, and otherwise when it was sent or given up. */
  at: number;
};

export const deliveryKey = (notice: Notice, channel: Channel): string => `${notice.key}/${channel}`;

/** Makes one try, if one is due and no other process is making it. `tried` says whether it did. */
export async function attempt(
  engine: Engine,
  notice: Notice,
  channel: Channel,
  signal: AbortSignal,
): Promise<Progress & { tried: boolean }> {
  const { documents } = engine.store;
  const { to } = notice;
  const key = deliveryKey(notice, channel);
  const stored = (await documents.get(NOTICES, key)) as Progress | undefined;
  if (stored && (stored.status !== "pending" || stored.at > Date.now())) return { ...stored, tried: false };
  const tries = (stored?.tries ?? 0) + 1;
  const base = { version: 1, occasion: notice.occasion, channel, tries, ...(to && { to: to.name }) } as const;
  const claim: Progress = { ...base, status: "pending", at: Date.now() + CLAIM_MS };
  if (!(await documents.swap(NOTICES, key, stored, claim))) return { ...claim, tried: false };

  const { setup } = engine.company;
  const deadline = AbortSignal.timeout(TRY_MS[channel]);
  const either = AbortSignal.any([signal, deadline]);
  const sending = to
    ? sendToPerson(engine, channel, { ...notice, to }, either)
    : send(setup, channel, notice, either);
  const outcome = await sending.then(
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
