import type { Cadre, RunOptions } from "../api.js";
import type { Run, RunStatus } from "../core/run.js";
import type { Cli } from "./action.js";

const EXIT: Record<RunStatus, number> = {
  succeeded: 0,
  failed: 1,
  waiting: 3,
  queued: 143,
  running: 3,
  cancelled: 130,
};

export async function carry(
  cli: Cli,
  start: (cadre: Cadre, options: RunOptions) => Promise<Run>,
): Promise<void> {
  const cadre = await cli.open();
  const cancel = new AbortController();
  const run = await cli.handlingStop(
    (signal) => (signal === "SIGINT" ? cancel.abort() : void cadre.close()),
    () => start(cadre, { signal: cancel.signal }),
  );
  cli.print(run, run.error?.message ?? run.text);
  process.exitCode = EXIT[run.status];
}
