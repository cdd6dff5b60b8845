// What the whole organisation spends on models, by day, and the cap at which its runs park.
import { clockAt } from "../core/clock.js";
import type { ModelReply } from "../core/model.js";
import type { Usage } from "../core/run.js";
import type { Spending, SpendingCap, SpendingRange } from "../core/spending.js";
import type { Documents } from "../core/store.js";
import { type ContextWith, flag } from "./context.js";
import { suspend } from "./wait.js";

/** The collection of documents that holds one `Day` for each date. Pruning runs leaves it alone. */
const DAYS = "spending";
/** With no cap, nothing hangs on the figures, and so the calls of this long are stored together. */
const GATHER_MS = 1000;
/** A server wakes the runs when it sees a new cap. They also look for themselves, in case that was missed. */
const LOOK_AGAIN_MS = 3_600_000;
const LONGEST_MONTH_MS = 32 * 86_400_000;

const NOTHING: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: null };

const sum = (a: Usage, b: Usage): Usage => ({
  modelCalls: a.modelCalls + b.modelCalls,
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  // Rounded, so that ten calls of ten cents reach a cap of one dollar.
  costUsd: b.costUsd === null ? a.costUsd : Number(((a.costUsd ?? 0) + b.costUsd).toFixed(10)),
});

type Share = Usage & { name: string };
type Day = Usage & { agents?: Share[]; graphs?: Share[] };

function byName(shares: Share[]): Share[] {
  const totals = new Map<string, Usage>();
  for (const share of shares) totals.set(share.name, sum(totals.get(share.name) ?? NOTHING, share));
  return [...totals]
    .map(([name, usage]) => ({ name, ...usage }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

const together = (days: Day[]) => ({
  ...days.reduce(sum, NOTHING),
  agents: byName(days.flatMap(({ agents = [] }) => agents)),
  graphs: byName(days.flatMap(({ graphs = [] }) => graphs)),
});

/** One process's way to the organisation's figures. */
export class Accounts {
  private readonly documents: Documents;
  /** Today's cap: an edit applies to the runs in progress too. */
  readonly cap: () => SpendingCap;
  /** By day, what is not yet stored. It is added up only then, so that a call costs little. */
  private readonly unstored = new Map<string, Day[]>();
  private storing: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(documents: Documents, cap: () => SpendingCap) {
    this.documents = documents;
    this.cap = cap;
  }

  get isCapped(): boolean {
    const { day, month } = this.cap();
    return (day ?? month) !== undefined;
  }

  add({ inputTokens, outputTokens, costUsd }: ModelReply["usage"], agent: string, graph = ""): void {
    const { date } = clockAt(Date.now(), this.cap().timezone);
    const usage = { modelCalls: 1, inputTokens, outputTokens, costUsd };
    this.hold(date, { ...usage, agents: [{ name: agent, ...usage }], graphs: [{ name: graph, ...usage }] });
    // What cannot be stored now is kept for the next time.
    const store = () => void this.flush().catch(() => {});
    if (this.isCapped) store();
    else this.timer ??= setTimeout(store, GATHER_MS).unref();
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const store = async () => {
      for (const [date, parts] of [...this.unstored]) {
        this.unstored.delete(date);
        const usage = together(parts);
        await this.increase(date, usage).catch((error) => {
          this.hold(date, usage);
          throw error;
        });
      }
    };
    this.storing = this.storing.then(store, store);
    return this.storing;
  }

  async read(range: SpendingRange = {}): Promise<Spending> {
    await this.flush();
    const cap = this.cap();
    const { date, zone: timezone } = clockAt(Date.now(), cap.timezone);
    const month = date.slice(0, 7);
    const { from = `${month}-01`, to = date } = range;
    const stored = await this.documents.list(DAYS, { prefix: from.startsWith(month) ? month : "" });
    const days = stored.map(([date, usage]) => ({ date, ...sum(NOTHING, usage as Usage) }));
    const period = (prefix: string, capUsd?: number) => {
      const usage = days.filter(({ date }) => date.startsWith(prefix)).reduce(sum, NOTHING);
      return capUsd === undefined
        ? { ...usage, reached: false }
        : { ...usage, capUsd, reached: (usage.costUsd ?? 0) >= capUsd };
    };
    const inRange = (date: string) => date >= from && date <= to;
    const { agents, graphs } = together(stored.flatMap(([date, day]) => (inRange(date) ? (day as Day) : [])));
    return {
      timezone,
      today: { date, ...period(date, cap.day) },
      month: { month, ...period(month, cap.month) },
      days: days.filter(({ date }) => inRange(date)),
      agents,
      graphs,
    };
  }

  private hold(date: string, usage: Day): void {
    const parts = this.unstored.get(date) ?? [];
    parts.push(usage);
    this.unstored.set(date, parts);
  }

  private async increase(date: string, usage: Day): Promise<void> {
    for (;;) {
      const stored = (await this.documents.get(DAYS, date)) as Day | undefined;
      if (await this.documents.swap(DAYS, date, stored, together([stored ?? NOTHING, usage]))) return;
    }
  }
}

/** The first moment whose date does not start with `period`. A search needs to know nothing of summer time. */
function endOf(period: string, timezone: string): number {
  let [inside, after] = [Date.now(), Date.now() + LONGEST_MONTH_MS];
  while (after - inside > 1) {
    const middle = Math.floor((inside + after) / 2);
    if (clockAt(middle, timezone).date.startsWith(period)) inside = middle;
    else after = middle;
  }
  return after;
}

const dollars = (amount = 0): string => `$${Number(amount.toFixed(4))}`;

/** Parks the step if the organisation has reached its cap. Call it before each model call. */
export async function stayUnderCap(
  ctx: ContextWith<"accounts" | "parking" | "inbox" | "writer">,
): Promise<void> {
  const { accounts, parking } = ctx.run;
  if (!accounts.isCapped) return;
  const { today, month, timezone } = await accounts.read();
  const [spent, period, key] = month.reached ? [month, month.month, "month"] : [today, today.date, "day"];
  if (!spent.reached) return;
  const source = `spending cap of ${dollars(spent.capUsd)} for ${period}`;
  const { since = Date.now(), parked } = parking.troubles.get(source) ?? {};
  if (parked && parked.until > Date.now()) throw suspend(ctx, { until: parked.until });
  const message =
    `Runs have spent ${dollars(spent.costUsd ?? 0)} on models ${key === "day" ? "on" : "in"} ${period} (${timezone}). They go on when ` +
    `that ${key} is over, or when \`spendingCap.${key}\` in cadre.yaml is raised.`;
  const until = Math.min(endOf(period, timezone), Date.now() + LOOK_AGAIN_MS);
  const why = { cause: "spending_cap" as const, source, message, since: new Date(since).toISOString() };
  parking.troubles.set(source, { since, parked: { until, why } });
  throw suspend(ctx, { until });
}

/** Counts a model call in the organisation's spending. */
export function charge(
  ctx: ContextWith<"accounts" | "job" | "writer" | "redact" | "records">,
  { usage, model }: Pick<ModelReply, "usage" | "model">,
): void {
  const { accounts } = ctx.run;
  accounts.add(usage, ctx.agent.name, ctx.run.job.graph);
  if (usage.costUsd === null && accounts.isCapped)
    flag(
      ctx,
      `The model "${model}" has no \`price\` in cadre.yaml, so \`spendingCap\` does not count its calls.`,
    );
}
