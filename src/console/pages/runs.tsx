import { List, Search } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import type { RunStatus, RunSummary } from "../../core/run.js";
import { go, queryOf } from "../address.js";
import { useLoaded } from "../hooks.js";
import { Empty, Page } from "../parts/page.js";
import { PAGE_LIMIT, Paged } from "../parts/paged.js";
import { RunTable } from "../parts/run-table.js";

const TYPING_MS = 250;
const STATUSES: RunStatus[] = ["queued", "running", "waiting", "succeeded", "failed", "cancelled"];

interface Filter {
  status?: string;
  graph?: string;
  q?: string;
  /** Days, in the browser's time zone. */
  from?: string;
  to?: string;
  before?: string;
}

/** A time of a day in the browser's zone. What is no day goes to the server as it is, to be refused there. */
const moment = (day: string | undefined, time: string) => day && (new Date(`${day}T${time}`).toJSON() ?? day);

export function RunsPage({ filter, graphs }: { filter: Filter; graphs: { name: string }[] }) {
  const { status, graph, q, from, to, before } = filter;
  const days = { from: moment(from, "00:00"), to: moment(to, "23:59:59.999") };
  const query = queryOf({ status, graph, q, ...days, before, limit: PAGE_LIMIT });
  const loaded = useLoaded<RunSummary[]>(`runs${query}`, { everyMs: 3000 });
  const link = (change: Filter) => `#/runs${queryOf({ status, graph, q, from, to, ...change })}`;
  // Each pause in typing would otherwise be a step for the Back button.
  const refine = (change: Filter) => location.replace(link(change));
  const filtered = Boolean(status || graph || q || from || to);
  const names = new Set([...graphs.map(({ name }) => name), ...(graph ? [graph] : [])]);
  return (
    <Page title="Runs" lead="Everything that was asked for or scheduled, newest first.">
      <search class="filters">
        <Words value={q ?? ""} change={(words) => refine({ q: words || undefined })} />
        {(["from", "to"] as const).map((end) => (
          <label key={end} class="day">
            {end === "from" ? "From" : "To"}
            <input
              type="date"
              max="9999-12-31"
              value={filter[end] ?? ""}
              onChange={(event) => refine({ [end]: event.currentTarget.value || undefined })}
            />
          </label>
        ))}
        <nav class="segments" aria-label="Status">
          {[undefined, ...STATUSES].map((each) => (
            <a key={each ?? "all"} href={link({ status: each })} aria-current={each === status}>
              {each ?? "all"}
            </a>
          ))}
        </nav>
        <select
          aria-label="Graph"
          value={graph ?? ""}
          onChange={(event) => go(link({ graph: event.currentTarget.value || undefined }))}
        >
          <option value="">All routines and requests</option>
          {[...names].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </search>
      <Paged loaded={loaded} newest={before && link({})} older={({ id }) => link({ before: id })}>
        {(runs) =>
          runs.length > 0 ? (
            <RunTable runs={runs} />
          ) : filtered ? (
            <Empty icon={Search} title="No run fits">
              Try fewer words or more days, or <a href="#/runs">show all runs</a>.
            </Empty>
          ) : (
            <Empty icon={List} title="No runs yet">
              <a href="#/">Start one</a>, and it will be listed here.
            </Empty>
          )
        }
      </Paged>
    </Page>
  );
}

/** The field holds its own text, so that a repaint takes nothing back from somebody who is typing. */
function Words({ value, change }: { value: string; change(words: string): void }) {
  const field = useRef<HTMLInputElement>(null);
  const typing = useRef({ timer: 0, change }).current;
  typing.change = change;
  useEffect(() => {
    if (field.current && !typing.timer) field.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(typing.timer), []);
  function typed() {
    clearTimeout(typing.timer);
    typing.timer = window.setTimeout(() => {
      typing.timer = 0;
      typing.change(field.current?.value ?? "");
    }, TYPING_MS);
  }
  return (
    <div class="words">
      <Search />
      <input
        ref={field}
        type="search"
        aria-label="Search runs"
        placeholder="Search requests, inputs and answers"
        maxLength={200}
        onInput={typed}
      />
    </div>
  );
}
