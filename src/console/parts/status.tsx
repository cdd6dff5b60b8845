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
} from "lucide-preact";

const LOOKS: Record<string, [tone: string, icon: LucideIcon]> = {
  queued: ["idle", CircleDashed],
  running: ["busy", LoaderCircle],
  waiting: ["held", CirclePause],
  succeeded: ["good", CircleCheck],
  done: ["good", CircleCheck],
  sent: ["good", CircleCheck],
  pending: ["idle", CircleDashed],
  started: ["good", CircleCheck],
  failed: ["bad", CircleX],
  missed: ["bad", CircleX],
  unknown: ["held", CircleHelp],
  cancelled: ["idle", Ban],
  interrupted: ["idle", Ban],
};

const lookOf = (status: string) => LOOKS[status] ?? (["idle", CircleMinus] as const);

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
