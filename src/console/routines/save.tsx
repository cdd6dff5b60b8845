// A run becomes a routine in three steps: it is named, rehearsed and scheduled.
import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Saved } from "../../core/routine.js";
import type { Run } from "../../core/run.js";
import { go, routineLink } from "../address.js";
import { path, request, send } from "../api.js";
import { titleOf } from "../format.js";
import { useLoaded } from "../hooks.js";
import { Form } from "../parts/form.js";
import { LabelledInput } from "../parts/labelled.js";
import { Fold } from "../parts/list.js";
import { Notice, Page, Section, When } from "../parts/page.js";
import { Deeds } from "./deeds.js";
import { type Routine, ScheduleForm } from "./schedule-form.js";

const STAGES = ["Name it", "See the rehearsal", "Choose when"];

export function SavePage({ from, routines }: { from: string; routines: Routine[] }) {
  const run = useLoaded<Run>(path`runs/${from}`).data;
  const [made, setMade] = useState<Saved>();
  const [seen, setSeen] = useState(false);
  const routine = routines.find(({ name }) => name === made?.name);
  const stage = made ? (seen && routine ? 2 : 1) : 0;
  return (
    <Page title="Save as a routine" lead={run && titleOf(run)}>
      <ol class="stages">
        {STAGES.map((name, index) => (
          <li key={name} aria-current={index === stage ? "step" : undefined}>
            {name}
          </li>
        ))}
      </ol>
      <div class="card padded stack" key={stage}>
        {stage === 0 && <Naming from={from} done={setMade} />}
        {stage === 1 && made && <Rehearsed made={made} />}
        {stage === 2 && routine && (
          <ScheduleForm routine={routine} number={1} done={() => go(routineLink(routine.name))} />
        )}
        {made && (
          <div class="buttons">
            {stage === 1 && (
              <button type="button" class="primary" onClick={() => setSeen(true)}>
                Choose when it runs
              </button>
            )}
            <a class="button quiet" href={routineLink(made.name)}>
              Keep it to run by hand
            </a>
          </div>
        )}
      </div>
    </Page>
  );
}

function Naming({ from, done }: { from: string; done(made: Saved): void }) {
  const preview = useLoaded<Saved>(path`runs/${from}/save`, {
    read: async (at) => {
      const body = JSON.stringify({ name: `preview-${Date.now()}`, preview: true });
      return (await request(at, { method: "POST", body })).json();
    },
  });
  return <When loaded={preview}>{(draft) => <NamingForm from={from} draft={draft} done={done} />}</When>;
}

function NamingForm({ from, draft, done }: { from: string; draft: Saved; done(made: Saved): void }) {
  const found = Object.entries(draft.inputs).filter(([, value]) => typeof value === "string" && value !== "");
  const [added, setAdded] = useState<number[]>([]);
  async function submit(fields: Record<string, string>) {
    const name = fields.name?.trim() ?? "";
    const named = (key: string) => (fields[key] ?? "").trim().replace(/[\s-]+/g, "_");
    const pairs = [
      ...found.flatMap(([old, value]) =>
        fields[`found:${old}`] === old ? [] : [[named(`found:${old}`), value]],
      ),
      ...added.map((row) => [named(`name:${row}`), fields[`value:${row}`]?.trim()]),
    ];
    const inputs = Object.fromEntries(pairs);
    if (Object.keys(inputs).length < pairs.length) throw new Error("Give each input a name of its own.");
    const options = { name, inputs, compile: fields.compile ? true : undefined, rehearse: true };
    done(await send<Saved>(path`runs/${from}/save`, options));
  }
  return (
    <Form submit={submit} keep={`save:${from}`}>
      <LabelledInput label="Name" name="name" placeholder="Such as Monthly reminders" required />
      <Section title="Inputs">
        <p class="muted">
          An input is a value that you can change each time, such as a customer or who gets the mail.
        </p>
        {found.map(([name, value]) => (
          <div key={name} class="naming">
            <span class="value">{String(value)}</span>
            <span class="muted">is called</span>
            <input name={`found:${name}`} aria-label={`Name for ${value}`} defaultValue={name} required />
          </div>
        ))}
        {added.map((row) => (
          <div key={row} class="naming">
            <input
              name={`value:${row}`}
              aria-label="Value in this run"
              placeholder="Its value in this run"
              required
            />
            <span class="muted">is called</span>
            <input name={`name:${row}`} aria-label="Name of the input" placeholder="Its name" required />
            <button
              type="button"
              class="quiet"
              aria-label="Remove this input"
              onClick={() => setAdded(added.filter((other) => other !== row))}
            >
              <X />
            </button>
          </div>
        ))}
        <div class="buttons">
          <button type="button" onClick={() => setAdded([...added, (added.at(-1) ?? 0) + 1])}>
            <Plus /> Add an input
          </button>
        </div>
        <Fixed values={draft.frozen} />
      </Section>
      {draft.modelSteps.length > 0 && (
        <label class="option">
          <input type="checkbox" name="compile" />
          <span>
            Turn its tasks into fixed steps where that can be proven
            <small>Later runs are then faster and cheaper. Saving takes a few model calls.</small>
          </span>
        </label>
      )}
      <div class="buttons">
        <button type="submit" class="primary">
          Save and rehearse
        </button>
      </div>
    </Form>
  );
}

function Fixed({ values }: { values: string[] }) {
  const fixed = values.filter((line) => !line.startsWith("inputs."));
  return fixed.length === 0 ? null : (
    <Fold summary="What stays the same in every run">
      <ul class="fixed">
        {fixed.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </Fold>
  );
}

function Rehearsed({ made: { name, rehearsal, warnings, frozen } }: { made: Saved }) {
  return (
    <>
      <Notice tone="info" title={`Saved as ${name}`}>
        {rehearsal
          ? "It was then rehearsed on today's data. Nothing was sent."
          : "It could not be rehearsed."}
      </Notice>
      {rehearsal && (
        <div class="halves">
          <Section title="The run that you saved">
            <Deeds verb="made" {...rehearsal.first} />
          </Section>
          <Section title="The rehearsal">
            {rehearsal.status === "succeeded" ? (
              <Deeds verb="would make" {...rehearsal.next} />
            ) : (
              <Notice
                tone="warning"
                title={rehearsal.status === "waiting" ? "It stopped to ask a person" : "It failed"}
              >
                {rehearsal.next.text}
              </Notice>
            )}
          </Section>
        </div>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      <Fixed values={frozen} />
    </>
  );
}
