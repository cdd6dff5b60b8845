import { Inbox } from "lucide-preact";
import type { InboxItem } from "../../http/schemas.js";
import { useLoaded } from "../hooks.js";
import { Empty, Page, When } from "../parts/page.js";
import { keyOf, PendingCard } from "./card.js";

export function InboxPage() {
  const inbox = useLoaded<InboxItem[]>("pending", { everyMs: 3000 });
  return (
    <Page title="Inbox" lead="What cannot go on without you, oldest run first.">
      <When loaded={inbox}>
        {(items) =>
          items.length > 0 ? (
            // New items come last, so that nothing moves under a pointer that is about to approve.
            items
              .toSorted((a, b) => a.run.createdAt.localeCompare(b.run.createdAt))
              .map((item) => <PendingCard key={keyOf(item.run.id, item)} item={item} run={item.run} />)
          ) : (
            <Empty icon={Inbox} title="Nothing waits for you">
              Approvals and questions from all runs arrive here.
            </Empty>
          )
        }
      </When>
    </Page>
  );
}
