import { toMs } from "../core/duration.js";
import { shorten } from "../core/json.js";
import { DEFAULT_OUTAGES, type Parked } from "../core/outages.js";
import type { RunRow, Store } from "../core/store.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import type { Engine } from "../runs/engine.js";
import type { Notice } from "./notices.js";
import { LINE_CHARS } from "./notices.js";

/** The collection of documents that holds, for each source, when its latest outage began and was last seen. */
const OUTAGES = "outages";

type Span = { version: 1; first: number; last: number };

/** When the first run parked on this outage. Runs whose waits overlap have met the same one, and share a notice. */
async function beginning({ documents }: Store, { source, since }: Parked): Promise<number> {
  const began = Date.parse(since);
  for (;;) {
    const known = (await documents.get(OUTAGES, source)) as Span | undefined;
    const span: Span = {
      version: 1,
      first: known && began <= known.last ? known.first : began,
      last: Date.now(),
    };
    if (await documents.swap(OUTAGES, source, known, span)) return span.first;
  }
}

const SUBJECTS: Record<Parked["cause"], (source: string) => string> = {
  outage: (source) => `Runs are waiting for the ${source}`,
  needs_person: (source) => `The ${source} needs you, and runs are waiting`,
  spending_cap: (source) => `The ${source} is reached, and runs are waiting`,
};

/** The news of what a waiting run is parked on. An outage is news only once it has lasted, or is said to last. */
export async function parkedNotices({ store, company }: Engine, row: RunRow): Promise<Notice[]> {
  if (row.status !== "waiting") return [];
  const { parked = [] } = (await readRecords(store, row.id, keys.summary)).get(keys.summary()) ?? {};
  const quietMs = toMs(company.setup.settings.outages?.notifyAfter ?? DEFAULT_OUTAGES.notifyAfter);
  const now = Date.now();
  const { graph } = row.job;
  // A graph that names its own receivers has its own notice.
  const audience = graph !== undefined && company.setup.organisation.graphs[graph]?.notify ? `/${graph}` : "";
  const lasts = ({ cause, since }: Parked) =>
    cause !== "outage" || Math.max(now - Date.parse(since), (row.wakeAt ?? now) - now) >= quietMs;
  const notices = parked.filter(lasts).map(async (why): Promise<Notice> => {
    const { cause, source, since, givesUpAt } = why;
    const message = shorten(why.message, LINE_CHARS);
    const end = givesUpAt ? ` If the trouble lasts until ${givesUpAt}, it fails, and can be resumed.` : "";
    return {
      key: `parked ${source}/${cause === "spending_cap" ? cause : await beginning(store, why)}${audience}`,
      occasion: "waiting",
      graph,
      subject: SUBJECTS[cause](source),
      lines: [
        message,
        `The run ${row.id} has waited since ${since}, and goes on by itself.${end}`,
        "Other runs that meet the same trouble send no notice. For all that wait: cadre runs --status waiting",
      ],
      facts: { runId: row.id, pending: [], parked: { cause, source, message, since } },
    };
  });
  return Promise.all(notices);
}
