import { MessagesSquare, Plus } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunSummary } from "../../core/run.js";
import type { Overview } from "../../http/schemas.js";
import { chatLink, go, queryOf, runLink } from "../address.js";
import { cost, duration, titleOf } from "../format.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { Empty, Facts, Page, When } from "../parts/page.js";
import { Status, statusOfRun } from "../parts/status.js";
import { RunPlan } from "../plan/run-plan.js";
import { useLiveRun } from "../run/live.js";
import { Timeline } from "../run/timeline.js";
import { Composer } from "./composer.js";
import { Turn } from "./turn.js";

const TURNS_AT_ONCE = 20;
const MOST_TURNS = 999;
/** A reader who is this near the end is kept there as the answer grows. */
const NEAR_END_PX = 120;

interface ThreadProps {
  id: string;
  /** The run whose steps stand beside the conversation; by default the latest. */
  shown?: string;
  overview: Overview;
}

export function ThreadPage(props: ThreadProps) {
  const [limit, setLimit] = useState(TURNS_AT_ONCE);
  const query = queryOf({ thread: props.id, limit: String(limit + 1) });
  const loaded = useLoaded<RunSummary[]>(`runs${query}`, { everyMs: 3000 });
  return (
    <When loaded={loaded}>
      {(runs) =>
        runs[0] ? (
          <Conversation
            {...props}
            latest={runs[0]}
            turns={runs.slice(0, limit).reverse()}
            showEarlier={
              runs.length > limit && limit < MOST_TURNS
                ? () => setLimit(Math.min(limit * 4, MOST_TURNS))
                : undefined
            }
          />
        ) : (
          <Page title="Conversation">
            <Empty icon={MessagesSquare} title="There is no such conversation">
              It may have been cleared away with old runs. <a href="#/">Begin a new one</a>.
            </Empty>
          </Page>
        )
      }
    </When>
  );
}

function Conversation(
  props: ThreadProps & { latest: RunSummary; turns: RunSummary[]; showEarlier?(): void },
) {
  const { id, shown, overview, latest, turns, showEarlier } = props;
  const chosen = turns.find((turn) => turn.id === shown) ?? latest;
  const { loaded, history } = useLiveRun(chosen.id);
  const run = loaded.data;
  const { status, usage } = run ?? chosen;
  const list = useFollowedEnd(chosen === latest && latest.id);
  const mayAsk = useRole("operator");
  const actions = (
    <>
      <a class="button" href="#/chat">
        <MessagesSquare /> All conversations
      </a>
      <a class="button" href="#/">
        <Plus /> New
      </a>
    </>
  );
  return (
    <Page title={showEarlier ? "Conversation" : titleOf(turns[0] ?? latest)} actions={actions} wide>
      <div class="chat">
        <div class="exchange">
          {showEarlier && (
            <button type="button" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          <ol class="turns" aria-label="Conversation" ref={list}>
            {turns.map((turn) => (
              <Turn
                key={turn.id}
                thread={id}
                summary={turn}
                latest={turn === latest}
                live={turn === chosen ? { run, history } : undefined}
              />
            ))}
          </ol>
          {mayAsk && (
            <Composer
              overview={overview}
              thread={id}
              follows={(chosen === latest && run) || latest}
              onSent={() => go(chatLink(id))}
            />
          )}
        </div>
        <section class="card beside" aria-label="Steps">
          <header class="card-head">
            <div>
              <h2>Its steps</h2>
              <p class="muted clip">{titleOf(chosen)}</p>
            </div>
            <span role="status" aria-label="Status of the run">
              <Status status={statusOfRun({ ...chosen, status })} />
            </span>
          </header>
          <Facts of={{ "Working time": duration(history.worked()), Cost: cost(usage.costUsd) }} />
          <Timeline runId={chosen.id} history={history} />
          <footer class="buttons">
            {run && <RunPlan run={run} history={history} />}
            <a class="button" href={runLink(chosen.id)}>
              Open the run
            </a>
          </footer>
        </section>
      </div>
    </Page>
  );
}

/** Shows the end of a list when `turn` changes, and stays there as the list grows until the person scrolls away. */
function useFollowedEnd(turn: string | false) {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || !turn) return;
    let height: number | undefined;
    const observer = new ResizeObserver(() => {
      const below = (element.parentElement ?? element).getBoundingClientRect().bottom - innerHeight;
      const grown = element.offsetHeight - (height ?? 0);
      // The top of a long answer is not pushed out of sight, and nothing moves while a card waits to be pressed.
      const top = element.lastElementChild?.getBoundingClientRect().top ?? 0;
      const follows =
        height === undefined || (below - grown < NEAR_END_PX && !element.querySelector(".pending:hover"));
      if (follows && below > 0) scrollBy(0, Math.max(0, Math.min(below, top - 16)));
      height = element.offsetHeight;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [turn]);
  return list;
}
