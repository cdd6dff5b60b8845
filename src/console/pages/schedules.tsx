import { CalendarClock } from "lucide-preact";
import type { ScheduleStatus } from "../../core/routine.js";
import { queryOf, runLink } from "../address.js";
import { dateTime } from "../format.js";
import { useLoaded } from "../hooks.js";
import { Empty, Moment, Page, Section, When } from "../parts/page.js";
import { Status } from "../parts/status.js";

export function SchedulesPage() {
  const loaded = useLoaded<ScheduleStatus[]>("schedules", { everyMs: 10_000 });
  return (
    <Page title="Schedules" lead="Graphs that run by themselves. Times are in each schedule's own zone.">
      <When loaded={loaded}>
        {(schedules) =>
          schedules.length > 0 ? (
            schedules.map((schedule, index) => <Schedule key={index} {...schedule} />)
          ) : (
            <Empty icon={CalendarClock} title="Nothing is scheduled">
              Open a run that went well and choose Save as graph, with a schedule.
            </Empty>
          )
        }
      </When>
    </Page>
  );
}

function Schedule({ graph, cron, timezone, next, recent }: ScheduleStatus) {
  return (
    <article class="card">
      <header class="card-head">
        <div>
          <h2>{graph}</h2>
          <p class="muted">
            <code>{cron}</code> {timezone}
          </p>
        </div>
        <div class="buttons">
          <a class="button" href={`#/runs${queryOf({ graph })}`}>
            Its runs
          </a>
          <a class="button" href={`#/${queryOf({ graph })}`}>
            Run now
          </a>
        </div>
      </header>
      <div class="padded halves">
        <Section title="Next">
          <ul class="lines">
            {next.map((at) => (
              <li key={at}>
                {dateTime(at, timezone)}
                <span class="muted">
                  <Moment at={at} />
                </span>
              </li>
            ))}
          </ul>
        </Section>
        <Section title="Latest">
          {recent.length === 0 && <p class="muted">Its time has not come yet.</p>}
          <ul class="lines">
            {recent.slice(0, 5).map(({ at, outcome, runId }) => (
              <li key={at}>
                {runId ? <a href={runLink(runId)}>{dateTime(at, timezone)}</a> : dateTime(at, timezone)}
                <Status status={outcome} />
              </li>
            ))}
          </ul>
        </Section>
      </div>
    </article>
  );
}
