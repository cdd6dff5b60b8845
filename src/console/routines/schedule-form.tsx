import { Cron } from "croner";
import { useState } from "preact/hooks";
import type { JsonObject } from "../../core/json.js";
import type { Inputs } from "../../core/organisation.js";
import type { ScheduleStatus } from "../../core/routine.js";
import type { Overview } from "../../http/schemas.js";
import { path, send } from "../api.js";
import { dateTime } from "../format.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Choice, LabelledInput } from "../parts/labelled.js";
import { Section } from "../parts/page.js";
import { cronOf, dayInWords, inWords, MONTHS, type Timing, timingOf, USUAL, WEEKDAYS } from "./timing.js";

export type Routine = Overview["graphs"][number];

const REPEATS = {
  hour: "Every hour",
  day: "Every day",
  weekday: "Monday to Friday",
  week: "Every week",
  month: "Every month",
  quarter: "Every quarter",
  year: "Every year",
  cron: "Another way (cron)",
};
/** A later day would pass over the months that do not have it. */
const DAYS = [...Array.from({ length: 28 }, (_, index) => String(index + 1)), "L"];

/** A routine's inputs, with these values in place of their defaults. */
export const withValues = (inputs: Inputs, values: JsonObject = {}): Inputs =>
  Object.fromEntries(
    Object.entries(inputs).map(([name, input]) => [
      name,
      Object.hasOwn(values, name)
        ? { ...input, default: values[name], required: input.required ?? input.default === undefined }
        : input,
    ]),
  );

function nextTimes(cron: string, timezone: string): string[] {
  try {
    return new Cron(cron, { timezone }).nextRuns(3).map((at) => dateTime(at.toISOString(), timezone));
  } catch {
    // It is still being typed. The server says what is wrong with one that is sent.
    return [];
  }
}

interface ScheduleFormProps {
  routine: Routine;
  /** Counted from 1. One more than the routine has adds a schedule. */
  number: number;
  current?: ScheduleStatus;
  done(): void;
}

export function ScheduleForm({ routine, number, current, done }: ScheduleFormProps) {
  const known = current ? timingOf(current.cron) : USUAL;
  const [timing, setTiming] = useState(known ?? USUAL);
  const [written, setWritten] = useState(known ? undefined : current?.cron);
  const [timezone, setTimezone] = useState(
    current?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  );
  const cron = written ?? cronOf(timing);
  const inputs = withValues(routine.inputs, current?.inputs);
  const next = nextTimes(cron, timezone);

  async function submit(fields: Record<string, string>) {
    if (written === undefined && timing.every === "week" && timing.weekdays.length === 0)
      throw new Error("Choose at least one day of the week.");
    // A value that is the routine's own default is not written, so the schedule follows a change of that default.
    const differing = Object.entries(readFields(inputs, fields)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(routine.inputs[name]?.default),
    );
    const values = differing.length > 0 || current?.inputs ? Object.fromEntries(differing) : undefined;
    await send(path`schedules/${routine.name}`, { cron, timezone, inputs: values, schedule: number }, "PUT");
    done();
  }
  function repeat(every: string) {
    setWritten(every === "cron" ? cron : undefined);
    if (every !== "cron") setTiming({ ...timing, every: every as Timing["every"] });
  }

  return (
    <Form submit={submit}>
      <div class="pairs">
        <Choice
          label="Repeat"
          value={written === undefined ? timing.every : "cron"}
          among={Object.entries(REPEATS)}
          choose={repeat}
        />
        {written === undefined ? (
          <TimingFields timing={timing} change={(changes) => setTiming({ ...timing, ...changes })} />
        ) : (
          <LabelledInput
            label="Cron"
            class="mono"
            required
            value={written}
            onInput={(event) => setWritten(event.currentTarget.value)}
          />
        )}
        <Choice
          label="Time zone"
          value={timezone}
          among={[...new Set([timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])]
            .sort()
            .map((zone) => [zone, zone.replaceAll("_", " ")])}
          choose={setTimezone}
        />
      </div>
      {next.length > 0 && (
        <output class="preview">
          <b>{inWords(cron)}</b>
          {next.map((at, index) => (
            <small key={at}>
              {index === 0 ? "Next on" : "Then on"} {at}
            </small>
          ))}
        </output>
      )}
      {Object.keys(inputs).length > 0 && (
        <Section title="What each run is given">
          <Fields inputs={inputs} />
        </Section>
      )}
      <button type="submit" class="primary">
        Save the schedule
      </button>
    </Form>
  );
}

function TimingFields({ timing, change }: { timing: Timing; change(changes: Partial<Timing>): void }) {
  const { every, time, weekdays, day, month } = timing;
  const minutes = [...new Set(["00", "15", "30", "45", time.slice(3)])].sort();
  return (
    <>
      {every === "hour" ? (
        <Choice
          label="Minutes past"
          value={time.slice(3)}
          among={minutes.map((each) => [each, each])}
          choose={(minute) => change({ time: time.slice(0, 3) + minute })}
        />
      ) : (
        <LabelledInput
          label="At"
          type="time"
          required
          value={time}
          onInput={(event) => change({ time: event.currentTarget.value })}
        />
      )}
      {every === "week" && (
        <fieldset class="weekdays">
          <legend>On</legend>
          {[1, 2, 3, 4, 5, 6, 0].map((each) => (
            <label key={each}>
              <input
                type="checkbox"
                aria-label={WEEKDAYS[each]}
                checked={weekdays.includes(each)}
                onChange={({ currentTarget: { checked } }) =>
                  change({
                    weekdays: checked ? [...weekdays, each] : weekdays.filter((other) => other !== each),
                  })
                }
              />
              {WEEKDAYS[each]?.slice(0, 3)}
            </label>
          ))}
        </fieldset>
      )}
      {(every === "month" || every === "quarter" || every === "year") && (
        <Choice
          label="On the"
          value={day}
          among={[...new Set([...DAYS, day])].map((each) => [each, dayInWords(each)])}
          choose={(chosen) => change({ day: chosen })}
        />
      )}
      {every === "year" && (
        <Choice
          label="Of"
          value={String(month)}
          among={MONTHS.map((name, index) => [String(index + 1), name])}
          choose={(chosen) => change({ month: Number(chosen) })}
        />
      )}
    </>
  );
}
