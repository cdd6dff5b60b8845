import { RotateCcw } from "lucide-preact";
import type { Run } from "../../core/run.js";
import { go, runLink } from "../address.js";
import { path, startRun } from "../api.js";
import { useRole } from "../me.js";
import { Form } from "../parts/form.js";
import { Opener } from "../parts/opener.js";
import { Notice } from "../parts/page.js";
import { Effects } from "./record.js";

/** Without `from`, it starts from what failed. */
export function Rerun({ run, from }: { run: Run; from?: string }) {
  const made = run.effects.filter(({ status }) => status !== "failed");
  const submit = async () => go(runLink((await startRun(path`runs/${run.id}/rerun`, { from })).id));
  if (!useRole("operator")) return null;
  return (
    <div>
      <Opener
        icon={RotateCcw}
        label={from ? "Rerun from here" : "Rerun"}
        title={`Rerun from ${from ?? "what failed"}`}
      >
        {() => (
          <Form submit={submit}>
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
            <button type="submit" class="primary">
              Start the rerun
            </button>
          </Form>
        )}
      </Opener>
    </div>
  );
}
