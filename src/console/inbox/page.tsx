import { Inbox } from "lucide-preact";
import { useState } from "preact/hooks";
import type { InboxItem } from "../../http/schemas.js";
import { queryOf, useAddress } from "../address.js";
import { count } from "../format.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { Empty, Page, When } from "../parts/page.js";
import { Cards } from "./cards.js";

const CARDS_AT_ONCE = 50;
const everyMs = 3000;

const useCount = (mine?: string) =>
  useLoaded<{ count: number }>(`pending/count${queryOf({ mine })}`, { everyMs }).data?.count ?? 0;

export function InboxPage() {
  const everybody = useAddress().query.for === "everybody";
  const [own, all] = [useCount("true"), useCount()];
  const tabs = useRole("viewer") && (everybody || all > own) && (
    <nav class="segments" aria-label="Whose">
      <a href="#/inbox" aria-current={!everybody}>
        For you · {count(own)}
      </a>
      <a href="#/inbox?for=everybody" aria-current={everybody}>
        For everybody · {count(all)}
      </a>
    </nav>
  );
  return (
    <Page title="Inbox" lead="What cannot go on without a decision, oldest first." actions={tabs}>
      <List key={everybody} mine={everybody ? undefined : "true"} total={everybody ? all : own} />
    </Page>
  );
}

function List({ mine, total }: { mine?: string; total: number }) {
  const [limit, setLimit] = useState(CARDS_AT_ONCE);
  const query = queryOf({ mine, order: "oldest", limit: String(limit) });
  const inbox = useLoaded<InboxItem[]>(`pending${query}`, { everyMs, lingers: true });
  return (
    <When loaded={inbox}>
      {(items) => (
        <>
          <Cards items={items} named />
          {items.length === 0 && (
            <Empty icon={Inbox} title={mine ? "Nothing waits for you" : "Nothing waits for anybody"}>
              Approvals and questions from all runs arrive here.
            </Empty>
          )}
          {total > limit && (
            <button type="button" onClick={() => setLimit(limit * 4)}>
              Show more ({count(total - limit)} left)
            </button>
          )}
        </>
      )}
    </When>
  );
}
