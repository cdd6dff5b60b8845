import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-preact";
import type { RunSummary } from "../../core/run.js";

const LOOKS: Record<string, [tone: string, icon: LucideIcon]> = {
  queued: ["idle", CircleDashed],
  running: ["busy", LoaderCircle],
  waiting: ["held", CirclePause],
  succeeded: ["good", CircleCheck],
  done: ["good", CircleCheck],
  sent: ["good", CircleCheck],
  pending: ["idle", CircleDashed],
  ok: ["good", CircleCheck],
  warning: ["held", TriangleAlert],
  paused: ["held", CirclePause],
  refused: ["bad", CircleX],
  failed: ["bad", CircleX],
  missed: ["bad", CircleX],
  unknown: ["held", CircleHelp],
  cancelled: ["idle", Ban],
  interrupted: ["idle", Ban],
};

const lookOf = (status: string) => LOOKS[status] ?? (["idle", CircleMinus] as const);

/** A plan or a rehearsal that has succeeded has done none of the work. */
export const statusOfRun = ({ status, planOnly, dryRun }: RunSummary): string =>
  (status === "succeeded" && ((planOnly && "planned") || (dryRun && "rehearsed"))) || status;

export const toneOf = (status: string): string => lookOf(status)[0];

/** Every status has a shape and a word besides its colour. `bare` keeps the word for screen readers. */
export function Status({ status, bare }: { status: string; bare?: boolean }) {
  const [tone, Icon] = lookOf(status);
  return (
    <span class={`status ${tone} ${bare ? "bare" : ""}`} title={bare ? status : undefined}>
      <Icon />
      <span class={bare ? "unseen" : undefined}>{status}</span>
    </span>
  );
}
