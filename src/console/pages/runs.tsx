import { List } from "lucide-preact";
import type { RunStatus, RunSummary } from "../../core/run.js";
import { go, queryOf } from "../address.js";
import { useLoaded } from "../hooks.js";
import { Empty, Page, When } from "../parts/page.js";
import { RunTable } from "../parts/run-table.js";

const PAGE_SIZE = 50;
const STATUSES: RunStatus[] = ["queued", "running", "waiting", "succeeded", "failed", "cancelled"];

interface Filter {
  status?: string;
  graph?: string;
  before?: string;
}

export function RunsPage({ filter, graphs }: { filter: Filter; graphs: { name: string }[] }) {
  const { status, graph, before } = filter;
  const query = queryOf({ status, graph, before, limit: String(PAGE_SIZE + 1) });
  const loaded = useLoaded<RunSummary[]>(`runs${query}`, { everyMs: 3000 });
  const link = (change: Filter) => `#/runs${queryOf({ status, graph, ...change })}`;
  return (
    <Page title="Runs" lead="Everything that was asked for or scheduled, newest first.">
      <div class="filters">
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
          <option value="">All graphs and requests</option>
          {graphs.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <When loaded={loaded}>
        {(runs) => (
          <>
            {runs.length > 0 ? (
              <RunTable runs={runs.slice(0, PAGE_SIZE)} />
            ) : (
              <Empty icon={List} title={status || graph ? "No run fits these filters" : "No runs yet"}>
                <a href="#/">Start one</a>, and it will be listed here.
              </Empty>
            )}
            <div class="buttons">
              {before && (
                <a class="button" href={link({})}>
                  Newest
                </a>
              )}
              {runs.length > PAGE_SIZE && (
                <a class="button" href={link({ before: runs[PAGE_SIZE - 1]?.id })}>
                  Older
                </a>
              )}
            </div>
          </>
        )}
      </When>
    </Page>
  );
}
