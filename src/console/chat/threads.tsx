import { MessagesSquare } from "lucide-preact";
import type { Thread } from "../../core/threads.js";
import { chatLink, queryOf } from "../address.js";
import { useLoaded } from "../hooks.js";
import { Empty, Moment, Page } from "../parts/page.js";
import { PAGE_LIMIT, Paged } from "../parts/paged.js";
import { Status } from "../parts/status.js";

export function ThreadList({ threads }: { threads: Thread[] }) {
  return (
    <ul class="card listing" aria-label="Conversations">
      {threads.map(({ id, title, startedBy, latest }) => (
        <li key={id}>
          <a class="clip" href={chatLink(id)}>
            {title}
          </a>
          {latest.status !== "succeeded" && <Status status={latest.status} />}
          <small>
            {startedBy && `${startedBy} · `}
            <Moment at={latest.createdAt} />
          </small>
        </li>
      ))}
    </ul>
  );
}

export function ThreadsPage({ before }: { before?: string }) {
  const query = queryOf({ before, limit: PAGE_LIMIT });
  const loaded = useLoaded<Thread[]>(`threads${query}`, { everyMs: 5000 });
  return (
    <Page title="Conversations" lead="What the team has asked for, the latest first.">
      <Paged
        loaded={loaded}
        newest={before && "#/chat"}
        older={({ latest }) => `#/chat${queryOf({ before: latest.id })}`}
      >
        {(threads) =>
          threads.length > 0 ? (
            <ThreadList threads={threads} />
          ) : (
            <Empty icon={MessagesSquare} title="No conversations yet">
              <a href="#/">Ask for something</a>, and it will be listed here.
            </Empty>
          )
        }
      </Paged>
    </Page>
  );
}
