// Holds one contestant, in a process of its own, and runs what its parent asks for.
import type { Job } from "./workloads/index.js";

/** What a contestant is set up with. */
export interface Setting {
  job: Job;
  /** Which of the adapter's forms. */
  form?: string;
  /** The folder of another build of Cadre, to run in place of this one. */
  build?: string;
  dir: string;
  modelUrl: string;
  server: { command: string; args: string[] };
  /** The SQLite file for its checkpoints, or the URL of a PostgreSQL database. */
  database: string;
}

export interface Player {
  run(week: string): Promise<unknown>;
  close(): Promise<unknown>;
}

/** What an adapter exports as `open`. */
export type Open = (setting: Setting) => Promise<Player>;

export interface Timing {
  ms: number;
  /** Of this process alone: not the model's, nor the MCP server's. */
  cpuMs: number;
  peakMb: number;
}

// tsx turns them on, and every library's maps would then count as its memory.
process.setSourceMapsEnabled(false);

const [adapter = "", setting = ""] = process.argv.slice(2);
const { open } = (await import(adapter)) as { open: Open };
const player = await open(JSON.parse(setting));

// A run that throws ends the process, and the parent shows why.
process.on("message", async (weeks: string[]) => {
  const [started, used] = [performance.now(), process.cpuUsage()];
  await Promise.all(weeks.map((week) => player.run(week)));
  const { user, system } = process.cpuUsage(used);
  const peakMb = process.resourceUsage().maxRSS / 1024;
  process.send?.({ ms: performance.now() - started, cpuMs: (user + system) / 1000, peakMb } satisfies Timing);
});
process.once("disconnect", () => player.close().finally(() => process.exit()));
process.send?.("ready");
