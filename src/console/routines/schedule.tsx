import { CalendarClock, Eye, Pencil, Play, Trash2 } from "lucide-preact";
import type { ScheduleStatus } from "../../core/routine.js";
import { runLink } from "../address.js";
import { path, send } from "../api.js";
import { count, dateTime } from "../format.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { LongList } from "../parts/list.js";
import { Opener } from "../parts/opener.js";
import { Moment, Notice, Section } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { Arguments } from "../parts/value.js";
import { type Routine, ScheduleForm } from "./schedule-form.js";
import { StartForm, valuesOf } from "./start.js";
import { inWords } from "./timing.js";

type Slot = ScheduleStatus["recent"][number];

const SLOTS_AT_FIRST = 10;
const REASONS: Record<Slot["outcome"], string> = {
  started: "Its run has been cleared away.",
  queued: "It starts when the run before it has ended.",
  skipped: "The run before it had not ended.",
  missed: "It could not be started in time, as when the server is off.",
  paused: "The routine was paused from here on.",
};

/** How a slot or an event fared. That a run was started says nothing of how it went. */
export const statusOf = ({ status, outcome }: { status?: string; outcome: string }): string =>
  status ?? (outcome === "started" ? "no record" : outcome);

export function missedInWords({ missed }: ScheduleStatus): string | undefined {
  if (!missed) return undefined;
  return missed.count === 1
    ? "1 run was missed"
    : `${missed.more ? "Over " : ""}${count(missed.count)} runs were missed`;
}

export function ScheduleCard(props: { routine: Routine; schedule: ScheduleStatus; number: number }) {
  const { routine, schedule, number } = props;
  const { graph, cron, timezone, next, recent, missed, paused } = schedule;
  const [mayRun, mayChange] = [useRole("operator"), useRole("admin")];
  const values = valuesOf(routine, schedule);
  return (
    <article class="card" aria-label="Schedule">
      <header class="card-head">
        <span class="avatar info">
          <CalendarClock />
        </span>
        <div>
          <h2>{inWords(cron)}</h2>
          <p class="muted">Time zone: {timezone.replaceAll("_", " ")}</p>
        </div>
        <div class="buttons">
          {mayRun && (
            <>
              <Opener icon={Play} label="Run now" class="primary">
                {() => <StartForm routine={routine} as={props} />}
              </Opener>
              <Opener icon={Eye} label="Rehearse">
                {() => <StartForm routine={routine} as={props} rehearsing />}
              </Opener>
            </>
          )}
          {mayChange && (
            <>
              <Opener icon={Pencil} label="Change" title="Change the schedule">
                {(close) => (
                  <ScheduleForm routine={routine} number={number} current={schedule} done={close} />
                )}
              </Opener>
              <ActionButton
                confirm={`${graph} will no longer run on this schedule. The routine itself is kept.`}
                act={() => send(path`schedules/${graph}?schedule=${number}`, {}, "DELETE")}
              >
                <Trash2 /> Remove
              </ActionButton>
            </>
          )}
        </div>
      </header>
      <div class="padded stack">
        {missed && (
          <Notice tone="warning" title={missedInWords(schedule)}>
            {[...new Set([missed.from, missed.to])].map((at) => dateTime(at, timezone)).join(" to ")}. Choose
            Backfill to make up for that.
          </Notice>
        )}
        {Object.keys(values).length > 0 && <Arguments args={values} />}
        <div class="halves">
          <Section title="Next">
            {next.length === 0 && (
              <p class="muted">{paused ? "None until it is resumed." : "Its time never comes."}</p>
            )}
            <ul class="slots">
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
            <LongList items={recent} class="slots" first={SLOTS_AT_FIRST}>
              {(slot) => <SlotLine key={slot.at} slot={slot} timezone={timezone} />}
            </LongList>
          </Section>
        </div>
      </div>
    </article>
  );
}

function SlotLine({ slot, timezone }: { slot: Slot; timezone: string }) {
  const { at, runId, status, outcome, behind } = slot;
  return (
    <li>
      {runId && status ? <a href={runLink(runId)}>{dateTime(at, timezone)}</a> : dateTime(at, timezone)}
      <Status status={statusOf(slot)} />
      {!status && (
        <small>
          {behind ? <a href={runLink(behind)}>The run before it was still waiting.</a> : REASONS[outcome]}
        </small>
      )}
    </li>
  );
}
