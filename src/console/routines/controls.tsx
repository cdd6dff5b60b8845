// Pausing a routine's schedules, and making up the times that they did not run.
import { useState } from "preact/hooks";
import type { ScheduleStatus } from "../../core/routine.js";
import type { Run } from "../../core/run.js";
import { queryOf, runLink } from "../address.js";
import { path, send } from "../api.js";
import { dateTime, plural } from "../format.js";
import { useLoaded } from "../hooks.js";
import { Form } from "../parts/form.js";
import { LabelledInput } from "../parts/labelled.js";
import { announce } from "../parts/messages.js";
import { When } from "../parts/page.js";
import { Status } from "../parts/status.js";

type Slot = { at: string; run?: Pick<Run, "id" | "status"> };

const WEEK_MS = 7 * 86_400_000;

const dayOf = (at: string | number, timeZone: string) => new Date(at).toLocaleDateString("sv", { timeZone });

export function PauseForm({ graph, done }: { graph: string; done(): void }) {
  const submit = ({ until }: Record<string, string>) =>
    send(path`schedules/${graph}/pause`, { until: until || undefined }).then(done);
  return (
    <Form submit={submit}>
      <p class="muted">No scheduled run starts while it is paused. A run that is under way goes on.</p>
      <LabelledInput label="Start again on (optional)" name="until" type="date" />
      <button type="submit" class="primary">
        Pause the routine
      </button>
    </Form>
  );
}

export function BackfillForm({
  schedule: { graph, timezone, missed },
  done,
}: {
  schedule: ScheduleStatus;
  done(): void;
}) {
  const [from, setFrom] = useState(dayOf(missed?.from ?? Date.now() - WEEK_MS, timezone));
  const [to, setTo] = useState(dayOf(missed?.to ?? Date.now(), timezone));
  const [force, setForce] = useState(false);
  const range = queryOf({ from, to, force: String(force) });
  const slots = useLoaded<Slot[]>(path`schedules/${graph}/slots` + range);
  const all = slots.data ?? [];
  const obstacle = all.findIndex(
    ({ run }) => run && run.status !== "succeeded" && run.status !== "cancelled",
  );
  const due = all.slice(0, obstacle < 0 ? undefined : obstacle).filter(({ run }) => !run);
  async function submit() {
    await send(path`schedules/${graph}/backfill`, { from, to, force });
    announce("The backfill has begun. Its runs appear below, one after another.");
    done();
  }
  return (
    <Form submit={submit}>
      <p class="muted">
        The routine runs once for each scheduled time on these days, oldest first, as if it were that time. It
        stops at a run that fails or needs a person: see to that one, and backfill again.
      </p>
      <div class="pairs">
        <LabelledInput
          label="From"
          type="date"
          required
          defaultValue={from}
          onInput={(event) => setFrom(event.currentTarget.value || from)}
        />
        <LabelledInput
          label="To"
          type="date"
          required
          defaultValue={to}
          onInput={(event) => setTo(event.currentTarget.value || to)}
        />
      </div>
      <When loaded={slots}>
        {() => (
          <ul class="lines" aria-label="Times">
            {all.map(({ at, run }, index) => (
              <li key={index}>
                {run ? <a href={runLink(run.id)}>{dateTime(at, timezone)}</a> : dateTime(at, timezone)}
                {run ? (
                  <Status status={run.status} />
                ) : (
                  <span class="muted">
                    {due.some((slot) => slot.at === at) ? "will run" : "held up by an earlier run"}
                  </span>
                )}
              </li>
            ))}
          </ul>
        )}
      </When>
      {(force || slots.error?.includes("pruned")) && (
        <label class="option">
          <input
            type="checkbox"
            checked={force}
            onChange={(event) => setForce(event.currentTarget.checked)}
          />
          Run them anyway, even if that repeats work
        </label>
      )}
      <button type="submit" class="primary" disabled={due.length === 0}>
        Start {plural(due.length, "run")}
      </button>
    </Form>
  );
}
