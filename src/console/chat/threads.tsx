import { MessagesSquare } from "lucide-preact";
import type { Thread } from "../../core/threads.js";
import { chatLink, queryOf } from "../address.js";
import { useLoaded } from "../hooks.js";
import { Empty, Moment, Page, When } from "../parts/page.js";
import { Status } from "../parts/status.js";

const PAGE_SIZE = 50;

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
  const query = queryOf({ before, limit: String(PAGE_SIZE + 1) });
  const loaded = useLoaded<Thread[]>(`threads${query}`, { everyMs: 5000 });
  return (
    <Page title="Conversations" lead="What the team has asked for, the latest first.">
      <When loaded={loaded}>
        {(threads) => (
          <>
            {threads.length > 0 ? (
              <ThreadList threads={threads.slice(0, PAGE_SIZE)} />
            ) : (
              <Empty icon={MessagesSquare} title="No conversations yet">
                <a href="#/">Ask for something</a>, and it will be listed here.
              </Empty>
            )}
            <div class="buttons">
              {before && (
                <a class="button" href="#/chat">
                  Newest
                </a>
              )}
              {threads.length > PAGE_SIZE && (
                <a class="button" href={`#/chat${queryOf({ before: threads[PAGE_SIZE - 1]?.latest.id })}`}>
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
