import { RotateCcw } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Run } from "../../core/run.js";
import { go, runLink } from "../address.js";
import { path, send } from "../api.js";
import { useAction } from "../hooks.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { Fault, Notice } from "../parts/page.js";
import { Effects } from "./record.js";

/** Without `from`, it starts from what failed. */
export function Rerun({ run, from }: { run: Run; from?: string }) {
  const [open, setOpen] = useState(false);
  const action = useAction();
  const made = run.effects.filter(({ status }) => status !== "failed");
  const submit = async () => go(runLink((await send<Run>(path`runs/${run.id}/rerun`, { from })).id));
  return (
    <div>
      <button type="button" onClick={() => setOpen(true)}>
        <RotateCcw /> {from ? "Rerun from here" : "Rerun"}
      </button>
      {open && (
        <Dialog title={`Rerun from ${from ?? "what failed"}`} onClose={() => setOpen(false)}>
          <Form action={action} submit={submit}>
            <p>A new run does that step again, and all that depends on it. It keeps the other results.</p>
            {made.length > 0 && (
              <>
                <Notice tone="warning">
                  This run made the effects below. If a step that runs again would repeat one, you are asked
                  first.
                </Notice>
                <Effects effects={made} />
              </>
            )}
            <Fault of={action} />
            <button type="submit" class="primary">
              Start the rerun
            </button>
          </Form>
        </Dialog>
      )}
    </div>
  );
}
