import { Ban, CalendarPlus, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Run } from "../../core/run.js";
import { saveLink } from "../address.js";
import { path, send } from "../api.js";
import { useRole } from "../me.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { Rerun } from "./rerun.js";
import { Resume } from "./resume.js";

interface Props {
  run: Run;
  close(): void;
}

const ACTIONS = {
  Cancel: { icon: Ban, Body: Cancel, offered: (run: Run) => !run.finishedAt },
  Resume: {
    icon: Play,
    Body: Resume,
    offered: (run: Run, rerun: boolean) =>
      !rerun && (run.error?.code === "limit_exceeded" || run.error?.resumable),
  },
};

/** `rerun` says that the run has been rerun, after which only the new run can go on. */
export function Actions({ run, rerun }: { run: Run; rerun: boolean }) {
  const [open, setOpen] = useState<string>();
  const close = () => setOpen(undefined);
  const maySave =
    useRole("admin") && run.status === "succeeded" && !run.graph && !run.dryRun && !run.planOnly;
  if (!useRole("operator")) return null;
  return (
    <>
      {Object.entries(ACTIONS)
        .filter(([, { offered }]) => offered(run, rerun))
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
      {maySave && (
        <a class="button" href={saveLink(run.id)}>
          <CalendarPlus /> Save as routine
        </a>
      )}
    </>
  );
}

function Cancel({ run, close }: Props) {
  return (
    <Form submit={() => send(path`runs/${run.id}/cancel`).then(close)}>
      <p>The run stops, and starts nothing more. What it has already done is not undone.</p>
      <button type="submit" class="danger">
        Cancel the run
      </button>
    </Form>
  );
}
