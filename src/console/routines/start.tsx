// Running a routine by hand, for real or as a rehearsal.
import { useState } from "preact/hooks";
import type { JsonObject } from "../../core/json.js";
import type { ScheduleStatus } from "../../core/routine.js";
import type { Run } from "../../core/run.js";
import { go, runLink } from "../address.js";
import { path, startRun } from "../api.js";
import { dateTime } from "../format.js";
import { useLoaded } from "../hooks.js";
import { PendingCards } from "../inbox/cards.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Notice, When } from "../parts/page.js";
import { Status } from "../parts/status.js";
import { Arguments } from "../parts/value.js";
import { Deeds } from "./deeds.js";
import type { Routine } from "./schedule-form.js";

/** The values that a schedule's runs get: its own, over the routine's defaults. */
export const valuesOf = ({ inputs }: Routine, schedule: ScheduleStatus): JsonObject => ({
  ...Object.fromEntries(
    Object.entries(inputs).flatMap(([name, input]) =>
      input.default === undefined || input.default === "" ? [] : [[name, input.default]],
    ),
  ),
  ...schedule.inputs,
});

interface StartProps {
  routine: Routine;
  /** The run is one of this schedule's, and so has its inputs and zone. */
  as?: { schedule: ScheduleStatus; number: number };
  rehearsing?: boolean;
}

export function StartForm({ routine, as, rehearsing }: StartProps) {
  const [rehearsal, setRehearsal] = useState<string>();
  const { name, inputs } = routine;
  async function submit(fields: Record<string, string>) {
    const { id } = await (as
      ? startRun(path`schedules/${name}/run`, { schedule: as.number, dryRun: rehearsing })
      : startRun("runs", { graph: name, inputs: readFields(inputs, fields), dryRun: rehearsing }));
    if (rehearsing) setRehearsal(id);
    else go(runLink(id));
  }
  if (rehearsal) return <Rehearsing id={rehearsal} />;
  const values = as && valuesOf(routine, as.schedule);
  const next = as?.schedule.paused ? undefined : as?.schedule.next[0];
  return (
    <Form submit={submit}>
      <p class="muted">
        {rehearsing
          ? `It reads today's data${next ? ` as if it were ${dateTime(next, as?.schedule.timezone)}` : ""}, and shows what it would send. Nothing is sent.`
          : as
            ? "It runs once now, as a scheduled run would. The schedule stays as it is."
            : routine.description}
      </p>
      {values ? Object.keys(values).length > 0 && <Arguments args={values} /> : <Fields inputs={inputs} />}
      <button type="submit" class="primary">
        {rehearsing ? "Start the rehearsal" : "Run it"}
      </button>
    </Form>
  );
}

function Rehearsing({ id }: { id: string }) {
  const loaded = useLoaded<Run>(path`runs/${id}`, { everyMs: (run) => (run?.finishedAt ? undefined : 1000) });
  return (
    <When loaded={loaded}>
      {(run) => (
        <div class="stack">
          <p>
            <Status status={run.status} /> <a href={runLink(id)}>Open the rehearsal</a>
          </p>
          <PendingCards run={run} />
          {run.error && <Notice tone="error">{run.error.message}</Notice>}
          {run.finishedAt && <Deeds verb="would make" text={run.text} writes={run.wouldSend ?? []} />}
          {run.warnings.map((warning) => (
            <Notice key={warning} tone="warning">
              {warning}
            </Notice>
          ))}
        </div>
      )}
    </When>
  );
}
