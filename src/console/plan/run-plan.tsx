import { Workflow } from "lucide-preact";
import type { Diagram } from "../../core/diagram.js";
import type { Run } from "../../core/run.js";
import { path } from "../api.js";
import { useLoaded } from "../hooks.js";
import { Opener } from "../parts/opener.js";
import { When } from "../parts/page.js";
import type { History } from "../run/history.js";
import { Picture } from "./picture.js";

/** A run's plan. With its `history`, the picture follows the run. */
export function RunPicture({ run, history }: { run: Run; history?: History }) {
  const nodes = history?.tree.nodes;
  const version = [...(nodes?.values() ?? [])].reduce((sum, { plans }) => sum + plans.length, 0);
  const loaded = useLoaded<Diagram>(path`runs/${run.id}/diagram`, { version });
  return (
    <When loaded={loaded}>
      {(diagram) => <Picture diagram={diagram} statusOf={(step) => nodes?.get(step)?.status} />}
    </When>
  );
}

/** A button that opens the picture. */
export function RunPlan(props: { run: Run; history: History }) {
  return (
    <Opener icon={Workflow} label="See the plan" title="The plan" large>
      {() => <RunPicture {...props} />}
    </Opener>
  );
}
