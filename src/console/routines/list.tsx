import { CalendarClock, Hand, TriangleAlert, Workflow } from "lucide-preact";
import type { ScheduleStatus } from "../../core/routine.js";
import type { TriggerStatus } from "../../core/triggers.js";
import { routineLink } from "../address.js";
import { dateTime } from "../format.js";
import { type Loaded, useLoaded } from "../hooks.js";
import { Empty, Moment, Page, When } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { missedInWords, statusOf } from "./schedule.js";
import type { Routine } from "./schedule-form.js";
import { inWords } from "./timing.js";
import { TRIGGERS } from "./trigger.js";

export interface Starts {
  schedules: ScheduleStatus[];
  triggers: TriggerStatus[];
}

/** All that starts routines by itself. */
export function useStarts(): Loaded<Starts> {
  const schedules = useLoaded<ScheduleStatus[]>("schedules", { everyMs: 5000 });
  const triggers = useLoaded<TriggerStatus[]>("triggers", { everyMs: 5000 });
  return {
    data: schedules.data && triggers.data && { schedules: schedules.data, triggers: triggers.data },
    error: schedules.error ?? triggers.error,
  };
}

export const startsOf = (name: string, { schedules, triggers }: Starts): Starts => ({
  schedules: schedules.filter(({ graph }) => graph === name),
  triggers: triggers.filter(({ graph }) => graph === name),
});

export function RoutinesPage({ routines }: { routines: Routine[] }) {
  const loaded = useStarts();
  return (
    <Page
      title="Routines"
      lead="Jobs that are done the same way each time: on a schedule, on an event or by hand."
    >
      {routines.length === 0 ? (
        <Empty icon={Workflow} title="No routines yet">
          <a href="#/">Ask for something</a>. When it has gone well, choose Save as routine under the answer.
        </Empty>
      ) : (
        <When loaded={loaded}>
          {(starts) => (
            <ul class="card routines">
              {routines
                .map((routine) => ({ routine, ...startsOf(routine.name, starts) }))
                .sort((a, b) => Number(isByHand(a)) - Number(isByHand(b)))
                .map((row) => (
                  <Row key={row.routine.name} {...row} />
                ))}
            </ul>
          )}
        </When>
      )}
    </Page>
  );
}

const isByHand = ({ schedules, triggers }: Starts) => schedules.length + triggers.length === 0;

function Row({ routine, schedules, triggers }: Starts & { routine: Routine }) {
  return (
    <li>
      <div>
        <a class="strong" href={routineLink(routine.name)}>
          {routine.name}
        </a>
        <p>{routine.description}</p>
      </div>
      <ul>
        {schedules.map((schedule, index) => {
          const { cron, timezone, paused, next, recent } = schedule;
          return (
            <li key={index}>
              <CalendarClock />
              <div>
                {inWords(cron)}
                <small>
                  {next[0]
                    ? `Next: ${dateTime(next[0], timezone)}, ${timezone.replaceAll("_", " ")}`
                    : "No next run"}
                </small>
                {schedule.missed && (
                  <small class="trouble">
                    <TriangleAlert /> {missedInWords(schedule)}
                  </small>
                )}
              </div>
              {paused ? <Status status="paused" /> : recent[0] && <Status status={statusOf(recent[0])} />}
            </li>
          );
        })}
        {triggers.map(({ kind, problem, recent: [last] }) => {
          const [Icon, title] = TRIGGERS[kind];
          return (
            <li key={kind}>
              <Icon />
              <div>
                {title}
                <small>
                  {last ? (
                    <>
                      Last: <Moment at={last.at} />
                    </>
                  ) : (
                    "Nothing has arrived yet"
                  )}
                </small>
                {problem && (
                  <small class="trouble">
                    <TriangleAlert /> It is not set up
                  </small>
                )}
              </div>
              {last && <Status status={statusOf(last)} />}
            </li>
          );
        })}
        {isByHand({ schedules, triggers }) && (
          <li class="muted">
            <Hand /> By hand
          </li>
        )}
      </ul>
    </li>
  );
}
