import { Ban, CalendarPlus, Play } from "lucide-preact";
import type { Run } from "../../core/run.js";
import { saveLink } from "../address.js";
import { path, send } from "../api.js";
import { useRole } from "../me.js";
import { Form } from "../parts/form.js";
import { Opener } from "../parts/opener.js";
import { Rerun } from "./rerun.js";
import { Resume } from "./resume.js";

interface Props {
  run: Run;
  close(): void;
}

/** `rerun` says that the run has been rerun, after which only the new run can go on. */
export function Actions({ run, rerun }: { run: Run; rerun: boolean }) {
  const maySave =
    useRole("admin") && run.status === "succeeded" && !run.graph && !run.dryRun && !run.planOnly;
  const mayResume = !rerun && (run.error?.code === "limit_exceeded" || run.error?.resumable);
  if (!useRole("operator")) return null;
  return (
    <>
      {!run.finishedAt && (
        <div>
          <Opener icon={Ban} label="Cancel">
            {(close) => <Cancel run={run} close={close} />}
          </Opener>
        </div>
      )}
      {mayResume && (
        <div>
          <Opener icon={Play} label="Resume">
            {(close) => <Resume run={run} close={close} />}
          </Opener>
        </div>
      )}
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
