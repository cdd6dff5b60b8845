import { ChevronLeft, ChevronRight, Wallet } from "lucide-preact";
import type { Usage } from "../../core/run.js";
import type { Spending } from "../../core/spending.js";
import { queryOf, useAddress } from "../address.js";
import { cost, count, plural, tokens } from "../format.js";
import { useLoaded } from "../hooks.js";
import { Fold } from "../parts/list.js";
import { Empty, Notice, Page, Section, When } from "../parts/page.js";

const inWords = (day: string, parts: Intl.DateTimeFormatOptions) =>
  new Date(day).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
const monthName = (month: string) => inWords(month, { month: "long", year: "numeric" });
const dayName = (day: string) => inWords(day, { weekday: "short", day: "numeric", month: "short" });

function monthAfter(month: string, months: number): string {
  const date = new Date(month);
  date.setUTCMonth(date.getUTCMonth() + months);
  return date.toISOString().slice(0, 7);
}

function daysOf(month: string): string[] {
  const length = (Date.parse(monthAfter(month, 1)) - Date.parse(month)) / 86_400_000;
  return Array.from({ length }, (_, index) => `${month}-${String(index + 1).padStart(2, "0")}`);
}

export function CostsPage() {
  const chosen = /^\d{4}-(0[1-9]|1[0-2])$/.exec(useAddress().query.month ?? "")?.[0];
  const range = chosen ? { from: `${chosen}-01`, to: daysOf(chosen).at(-1) } : {};
  const loaded = useLoaded<Spending>(`spending${queryOf(range)}`, { everyMs: 10_000 });
  return (
    <Page title="Costs" lead="What runs have spent on models, in US dollars.">
      <When loaded={loaded}>
        {(spending) => (
          <>
            {(spending.today.reached || spending.month.reached) && (
              <Notice tone="warning" title="The cap is reached">
                {`Runs that need a model wait until the ${spending.month.reached ? "month" : "day"} is over, or an administrator raises the cap.`}
              </Notice>
            )}
            <div class="halves periods">
              <Period title="Today" {...spending.today} />
              <Period title="This month" {...spending.month} />
            </div>
            <Month spending={spending} month={chosen ?? spending.month.month} />
          </>
        )}
      </When>
    </Page>
  );
}

function Period({
  title,
  capUsd,
  reached,
  ...usage
}: { title: string; capUsd?: number; reached: boolean } & Usage) {
  const spent = usage.costUsd ?? 0;
  return (
    <article class="card padded period" aria-label={title}>
      <h2>{title}</h2>
      <p>
        <b>{cost(usage.modelCalls > 0 ? usage.costUsd : 0)}</b>{" "}
        <span class="muted">{capUsd === undefined ? "with no cap" : `of a cap of ${cost(capUsd)}`}</span>
      </p>
      {capUsd !== undefined && (
        <Share
          of={reached ? 1 : spent / capUsd}
          tone={reached ? "bad" : spent > 0.8 * capUsd ? "held" : "info"}
        />
      )}
      <small>
        {plural(usage.modelCalls, "model call")} · {tokens(usage)} tokens
        {usage.modelCalls > 0 && usage.costUsd === null && " · not counted, since no price is known"}
      </small>
    </article>
  );
}

const percent = (share: number) => `${Math.min(100, 100 * share || 0)}%`;

function Share({ of, tone = "info" }: { of: number; tone?: string }) {
  return (
    <span class={`share ${tone}`}>
      <i style={{ width: percent(of) }} />
    </span>
  );
}

function Month({ spending, month }: { spending: Spending; month: string }) {
  const { days, agents, graphs } = spending;
  const priced = days.some(({ costUsd }) => costUsd);
  const size = (usage: Usage) => (priced ? (usage.costUsd ?? 0) : usage.inputTokens + usage.outputTokens);
  const link = (months: number) => `#/costs${queryOf({ month: monthAfter(month, months) })}`;
  const last = daysOf(month).at(-1);
  const runs = (filter: Record<string, string | undefined>) => `#/runs${queryOf(filter)}`;
  return (
    <>
      <nav class="months" aria-label="Month">
        <h2>{monthName(month)}</h2>
        <a class="button quiet" href={link(-1)}>
          <ChevronLeft /> Earlier
        </a>
        {month < spending.month.month && (
          <a class="button quiet" href={link(1)}>
            Later <ChevronRight />
          </a>
        )}
      </nav>
      {days.length === 0 ? (
        <Empty icon={Wallet} title="No model was called in this month">
          Costs appear here by day, agent and routine.
        </Empty>
      ) : (
        <>
          {!priced && (
            <Notice tone="info">No cost is on record for these calls, so the bars show tokens.</Notice>
          )}
          <div class="card padded">
            <Section title={`By day (${spending.timezone})`}>
              <Days
                spending={spending}
                month={month}
                size={size}
                cap={priced ? spending.today.capUsd : undefined}
                top={priced ? cost : count}
              />
              <Fold summary="As a table">
                <Shares
                  of="Day"
                  size={size}
                  rows={days.map((day) => ({
                    ...day,
                    name: dayName(day.date),
                    href: runs({ from: day.date, to: day.date }),
                  }))}
                />
              </Fold>
            </Section>
          </div>
          <div class="card">
            <Shares of="Agent" size={size} rows={agents.toSorted((a, b) => size(b) - size(a))} />
          </div>
          <div class="card">
            <Shares
              of="Routine"
              size={size}
              rows={graphs
                .toSorted((a, b) => size(b) - size(a))
                .map((row) =>
                  row.name
                    ? { ...row, href: runs({ graph: row.name, from: `${month}-01`, to: last }) }
                    : { ...row, name: "Requests in words" },
                )}
            />
          </div>
        </>
      )}
    </>
  );
}

type Size = (usage: Usage) => number;

function Days(props: {
  spending: Spending;
  month: string;
  size: Size;
  cap?: number;
  top(size: number): string;
}) {
  const { spending, month, size, cap, top } = props;
  const sizes = new Map(spending.days.map((day) => [day.date, size(day)]));
  const highest = Math.max(...sizes.values());
  // A cap far above all the days would flatten them.
  const scale = cap !== undefined && cap < 4 * highest ? Math.max(cap, highest) : highest;
  return (
    <div class="days" role="img" aria-label={`A bar for each day. The highest is ${top(highest)}.`}>
      <small class="level" style={{ bottom: "100%" }}>
        {scale === cap ? "" : top(scale)}
      </small>
      {cap !== undefined && cap <= scale && (
        <small class="level cap" style={{ bottom: percent(cap / scale) }}>
          Cap {cost(cap)}
        </small>
      )}
      {daysOf(month).map((day, index) => (
        <div key={day} title={`${dayName(day)}: ${top(sizes.get(day) ?? 0)}`}>
          {Boolean(sizes.get(day)) && <i style={{ height: percent((sizes.get(day) ?? 0) / scale) }} />}
          {index % 5 === 0 && <small>{index + 1}</small>}
        </div>
      ))}
    </div>
  );
}

function Shares({
  of,
  rows,
  size,
}: {
  of: string;
  rows: (Usage & { name: string; href?: string })[];
  size: Size;
}) {
  const total = rows.reduce((sum, row) => sum + size(row), 0);
  return (
    <table
      class={`runs shares ${rows.some(({ costUsd }) => costUsd) ? "priced" : ""}`}
      aria-label={`By ${of.toLowerCase()}`}
    >
      <thead>
        <tr>
          <th>{of}</th>
          <th class="extra">Share</th>
          <th class="extra figure">Calls</th>
          <th class="figure tokens">Tokens</th>
          <th class="figure">Cost</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.name}>
            <td title={row.name}>{row.href ? <a href={row.href}>{row.name}</a> : <span>{row.name}</span>}</td>
            <td class="extra">
              <Share of={size(row) / total} />
            </td>
            <td class="extra figure">{count(row.modelCalls)}</td>
            <td class="figure tokens">{tokens(row)}</td>
            <td class="figure strong">{cost(row.costUsd)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
