import { Workflow } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { Thread } from "../../core/threads.js";
import type { Overview } from "../../http/schemas.js";
import { chatLink, go, routineLink } from "../address.js";
import { newRunId } from "../api.js";
import { useLoaded } from "../hooks.js";
import { keep, kept } from "../kept.js";
import { useRole } from "../me.js";
import { SetupNotice } from "../pages/setup.js";
import { Page, Section } from "../parts/page.js";
import { Composer } from "./composer.js";
import { ThreadList } from "./threads.js";

const THREADS = 6;
const ROUTINES = 6;
const NEXT_THREAD = "next-thread";

/** It is kept until a request has been accepted, so that one which is sent again after a lost reply is the same. */
function nextThread(): string {
  const thread = kept<string>(NEXT_THREAD) ?? newRunId();
  keep(NEXT_THREAD, thread);
  return thread;
}

export function HomePage({ overview }: { overview: Overview }) {
  const threads = useLoaded<Thread[]>(`threads?limit=${THREADS + 1}`, { everyMs: 5000 }).data ?? [];
  const thread = useMemo(nextThread, []);
  const mayAsk = useRole("operator");
  const { graphs } = overview;
  function open() {
    keep(NEXT_THREAD, undefined);
    go(chatLink(thread));
  }
  const lead = mayAsk
    ? "Say it in your own words, or run a routine."
    : "Your role lets you read what the team has asked, and not start work.";
  return (
    <Page title="What needs doing?" lead={lead}>
      {mayAsk && <Composer overview={overview} thread={thread} onSent={open} />}
      <SetupNotice />
      {threads.length > 0 && (
        <Section title="Conversations">
          <ThreadList threads={threads.slice(0, THREADS)} />
          {threads.length > THREADS && <a href="#/chat">All conversations</a>}
        </Section>
      )}
      {graphs.length > 0 && (
        <Section title="Routines">
          <div class="tiles">
            {graphs.slice(0, ROUTINES).map(({ name, description }) => (
              <a key={name} class="card tile" href={routineLink(name)}>
                <b>
                  <Workflow /> <i class="clip">{name}</i>
                </b>
                <span>{description}</span>
              </a>
            ))}
          </div>
          {graphs.length > ROUTINES && <a href="#/routines">All {graphs.length} routines</a>}
        </Section>
      )}
    </Page>
  );
}
