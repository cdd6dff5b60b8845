import { Ban, Play, Save } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Inputs } from "../../core/organisation.js";
import type { Saved } from "../../core/routine.js";
import type { Run } from "../../core/run.js";
import { path, send } from "../api.js";
import { useAction } from "../hooks.js";
import { Dialog } from "../parts/dialog.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Fault, Notice, Section } from "../parts/page.js";
import { Rerun } from "./rerun.js";

interface Props {
  run: Run;
  close(): void;
}

const ACTIONS = {
  Cancel: { icon: Ban, Body: Cancel, offered: (run: Run) => !run.finishedAt },
  Resume: { icon: Play, Body: Resume, offered: (run: Run) => run.error?.code === "limit_exceeded" },
  "Save as graph": {
    icon: Save,
    Body: SaveAs,
    offered: (run: Run) => run.status === "succeeded" && !run.graph,
  },
};

export function Actions({ run }: { run: Run }) {
  const [open, setOpen] = useState<string>();
  const close = () => setOpen(undefined);
  return (
    <>
      {Object.entries(ACTIONS)
        .filter(([, { offered }]) => offered(run))
        .map(([label, { icon: Icon, Body }]) => (
          <div key={label}>
            <button type="button" onClick={() => setOpen(label)}>
              <Icon /> {label}
            </button>
            {open === label && (
              <Dialog title={label} onClose={close}>
                <Body run={run} close={close} />
              </Dialog>
            )}
          </div>
        ))}
      {(run.status === "failed" || run.status === "cancelled") && <Rerun run={run} />}
    </>
  );
}

function Cancel({ run, close }: Props) {
  const action = useAction();
  return (
    <Form action={action} submit={() => send(path`runs/${run.id}/cancel`).then(close)}>
      <p>The run stops, and starts nothing more. What it has already done is not undone.</p>
      <Fault of={action} />
      <button type="submit" class="danger">
        Cancel the run
      </button>
    </Form>
  );
}

const LIMITS: Inputs = {
  modelCalls: { type: "integer", required: false },
  tokens: { type: "integer", required: false },
  costUsd: { type: "number", required: false },
  steps: { type: "integer", required: false },
  fanOut: { type: "integer", required: false },
  duration: { required: false, description: "Such as 2h." },
};

function Resume({ run, close }: Props) {
  const action = useAction();
  const submit = (fields: Record<string, string>) =>
    send(path`runs/${run.id}/resume`, { limits: readFields(LIMITS, fields) }).then(close);
  return (
    <Form action={action} submit={submit}>
      <p>Raise the limit that stopped this run, and it goes on from where it was.</p>
      <div class="halves">
        <Fields inputs={LIMITS} />
      </div>
      <Fault of={action} />
      <button type="submit" class="primary">
        Resume the run
      </button>
    </Form>
  );
}

const GRAPH: Inputs = {
  name: { description: "The file will be graphs/NAME.yaml." },
  cron: { required: false, description: "Optional. 0 8 * * 1 is every Monday at 08:00." },
  timezone: { default: Intl.DateTimeFormat().resolvedOptions().timeZone },
};

function SaveAs({ run }: Props) {
  const action = useAction();
  const [saved, setSaved] = useState<Saved>();
  async function submit(fields: Record<string, string>) {
    const { name, cron, timezone } = readFields(GRAPH, fields);
    setSaved(
      await send<Saved>(path`runs/${run.id}/save`, { name, cron, timezone: (cron && timezone) || undefined }),
    );
  }
  if (saved) return <SavedView {...saved} />;
  return (
    <Form action={action} submit={submit}>
      <Fields inputs={GRAPH} />
      <Fault of={action} />
      <button type="submit" class="primary">
        Save
      </button>
    </Form>
  );
}

function SavedView({ path: file, frozen, modelSteps, warnings }: Saved) {
  const lists = {
    "The same in every run": frozen,
    "Steps that still call a model": modelSteps,
    Warnings: warnings,
  };
  return (
    <div class="stack">
      <Notice tone="info" title="Saved">
        {file}
      </Notice>
      {Object.entries(lists)
        .filter(([, lines]) => lines.length > 0)
        .map(([title, lines]) => (
          <Section key={title} title={title}>
            <ul class="lines">
              {lines.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </Section>
        ))}
    </div>
  );
}
