import { timeOf, toMs } from "../../core/duration.js";
import { CadreError } from "../../core/errors.js";
import { asText, isObject, type Json, shorten } from "../../core/json.js";
import { inOrder } from "../../core/order.js";
import type { Step } from "../../core/plan.js";
import { MAIL_FOLDERS, MOST_KEY_CHARS } from "../../core/signals.js";
import { endOfWait, senderIn } from "../../core/wait.js";
import { MAIL_REPLY } from "../../core/waits-in.js";
import { argumentsOf } from "../../effects/ledger.js";
import { flag } from "../../journal/context.js";
import { keys } from "../../journal/kinds.js";
import { listenFor } from "../../journal/signals.js";
import { suspend, waitForTime } from "../../journal/wait.js";
import { type Bindings, SCOPE, type UnitContext } from "../brief.js";
import { fill } from "./work.js";

/** How long after its deadline a wait for replies gives a server to read the mailbox. */
const CATCH_UP_MS = 3_600_000;
const LOOK_AGAIN_MS = 2000;

/** A time that is fixed on the first visit. */
function fixed({ run: { records }, scope }: UnitContext, name: string, at: number): number {
  const key = keys.wait(scope, name);
  return (records.get(key) ?? records.put(key, { at })).at;
}

/** A reply may have come in time while no server was up. So none is called missing until the mailbox has been read. */
async function mailboxReadThrough(ctx: UnitContext, time: number): Promise<void> {
  const folder = await ctx.run.store.documents.get(MAIL_FOLDERS, "INBOX");
  if (Number(folder?.readAt) >= time) return;
  const waited = Date.now() - fixed(ctx, "mailbox", Date.now());
  if (waited < CATCH_UP_MS) throw suspend(ctx, { until: Date.now() + Math.max(LOOK_AGAIN_MS, waited / 4) });
  throw new CadreError(
    "server_unavailable",
    "The mailbox has not been read, so it is not known whether a reply came. `cadre serve` reads it, and says why if it cannot.",
  );
}

/** The data of the signal for each key, once all have come or the time is up. It is undefined where none came. */
async function signalsFor(ctx: UnitContext, { timeout }: Step, event: string, all: string[]) {
  // A signal is for the real run that waits for it.
  if (ctx.run.job.dryRun) return all.map(() => undefined);
  const until = timeout === undefined ? undefined : fixed(ctx, "due", Date.now() + toMs(timeout));
  const dueAt = until === undefined ? undefined : new Date(until).toISOString();
  const listen = (expire: boolean) =>
    Promise.all(all.map((key) => listenFor(ctx, { event, key, dueAt }, expire)));
  let endings = await listen(false);
  if (endings.includes(undefined)) {
    if (until === undefined || until > Date.now()) throw suspend(ctx, { until });
    if (event === MAIL_REPLY && readsMail(ctx)) await mailboxReadThrough(ctx, until);
    endings = await listen(true);
  }
  return endings.map((ending) => ending?.data);
}

const readsMail = ({ run }: UnitContext) => Boolean(run.settings.env.IMAP_HOST?.trim());

/** The mails that a finished step has sent, in the order of its items. */
async function mailsOf({ run }: UnitContext, bindings: Bindings, sender: string) {
  const scope = bindings.steps[sender]?.[SCOPE];
  const calls = run.records
    .all(keys.call)
    .filter((call) => call.value.effect && call.scope.startsWith(`${scope}/`));
  const { compare } = inOrder;
  const mails = new Map<string, Json>();
  for (const { value } of calls.sort((a, b) => compare(a.scope + a.afterScope, b.scope + b.afterScope))) {
    const { output = null } = value.result ? await run.results.get(value.result) : {};
    const addressed = argumentsOf({ run }, value.effect ?? "")?.to;
    const to = run.job.dryRun && addressed;
    if (to) mails.set(value.effect ?? "", [to].flat().join(", "));
    if (to || !isObject(output) || typeof output.messageId !== "string") continue;
    const accepted =
      Array.isArray(output.accepted) && output.accepted.length > 0 ? output.accepted : undefined;
    mails.set(output.messageId, [accepted ?? addressed ?? []].flat().join(", "));
  }
  return mails;
}

function keyOf(value: Json): string {
  const key = typeof value === "object" ? "" : String(value).trim();
  if (key && key.length <= MOST_KEY_CHARS) return key;
  throw new CadreError(
    "bad_reference",
    `The key of a wait is a number or a text of up to ${MOST_KEY_CHARS} characters, and this is ${shorten(JSON.stringify(value), 60)}.`,
  );
}

/** The output of a `wait` step: the time at which it ended, or what the event brought. */
export async function wait(ctx: UnitContext, step: Step, bindings: Bindings): Promise<Json> {
  const { wait: written = 0, timeout } = step;
  const filled = (value: Json) => asText(fill(ctx, value, bindings));
  if (typeof written !== "object" || written.until !== undefined) {
    const choose = (now: number) =>
      typeof written === "object" ? timeOf(filled(written.until ?? "")) : endOfWait(filled(written), now);
    return new Date(await waitForTime(ctx, choose)).toISOString();
  }
  const orDefault = ([data]: (Json | undefined)[], what: string) => {
    if (data !== undefined) return data;
    if (step.default !== undefined) return fill(ctx, step.default, bindings);
    const when = ctx.run.job.dryRun ? "in a rehearsal" : `within ${timeout}`;
    throw new CadreError("unanswered", `No ${what} came ${when}, and the step has no default.`);
  };
  if (written.event !== undefined) {
    const key = keyOf(fill(ctx, written.key ?? null, bindings));
    return orDefault(await signalsFor(ctx, step, written.event, [key]), `event ${written.event} for ${key}`);
  }
  const sender = senderIn(written) ?? "";
  const mails = await mailsOf(ctx, bindings, sender);
  if (written.reply !== undefined && mails.size !== 1) {
    const why = `The step ${sender} sent ${mails.size} mails, and \`reply\` is for one. Write { replies: ${sender} }.`;
    throw new CadreError("bad_reference", why);
  }
  if (mails.size > 0 && !readsMail(ctx))
    flag(ctx, "IMAP_HOST is not set, so no reply is read from a mailbox.");
  const replies = await signalsFor(ctx, step, MAIL_REPLY, [...mails.keys()]);
  if (written.reply !== undefined) return orDefault(replies, "reply");
  return [...mails.values()].map((to, index) => ({ to, reply: replies[index] ?? null }));
}
