import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { connect } from "../../src/servers/sqlite.js";
import type { Setting, Timing } from "./child.js";
import { sum } from "./counts.js";
import { type Exchange, type Pace, startModel } from "./model.js";
import type { Script } from "./prompt.js";
import type { Job } from "./workloads/index.js";

export interface Contestant {
  name: string;
  /** A module that exports `open`. */
  adapter: URL;
  form?: string;
  script: Script;
  /** The report, unless it says otherwise. */
  job?: Job;
  /** In place of a SQLite file. */
  database?: string;
  build?: string;
  /** Throws unless the runs for these weeks did their job. */
  check?(dir: string, weeks: string[]): void;
}

/** A contestant that is ready to run, with a folder, a model and an MCP server of its own. */
export interface Stage {
  contestant: Contestant;
  /** Runs the job, `atOnce` times side by side. */
  time(options?: { atOnce?: number; pace?: Pace }): Promise<Timing>;
  /** Runs the job once, and gives what passed between it and the model. */
  record(pace?: Pace): Promise<Exchange[]>;
  /** The lengths of all values in its database. Undefined if it keeps none. */
  storedBytes(): number | undefined;
  close(): Promise<void>;
}

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const WITH_TYPESCRIPT = ["--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href];

/** A contestant gets these and no key of the user's. */
const QUIET = {
  DO_NOT_TRACK: "1",
  LANGSMITH_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
  MASTRA_OFFLINE: "1",
  MASTRA_AUTO_REFRESH_PROVIDERS: "false",
  CREWAI_DISABLE_TELEMETRY: "true",
  CREWAI_DISABLE_TRACKING: "true",
  CREWAI_DISABLE_VERSION_CHECK: "true",
  CREWAI_TRACING_ENABLED: "false",
  OTEL_SDK_DISABLED: "true",
};

function bytesIn(file: string): number {
  const database = connect(file, { readOnly: true });
  const column = <T>(sql: string) => database.prepare(sql).pluck().all() as T[];
  const sizes = column<string>("SELECT name FROM sqlite_schema WHERE type = 'table'").flatMap((table) =>
    column<string>(`SELECT name FROM pragma_table_info('${table}')`).flatMap((name) =>
      column<number>(`SELECT total(octet_length("${name}")) FROM "${table}"`),
    ),
  );
  database.close();
  return sum(sizes);
}

export async function openStage(contestant: Contestant): Promise<Stage> {
  const { name, adapter, form, build, script, job = ["report"], check } = contestant;
  const dir = mkdtempSync(join(tmpdir(), "cadre-bench-"));
  const model = await startModel(script);
  const database = contestant.database ?? join(dir, "state.db");
  const server = {
    command: process.execPath,
    args: [...WITH_TYPESCRIPT, here("server.ts"), dir, JSON.stringify(job)],
  };
  const setting: Setting = { job, form, build, dir, modelUrl: model.url, server, database };
  const { PATH, CREWAI_PYTHON } = process.env;
  const child = fork(here("child.ts"), [adapter.href, JSON.stringify(setting)], {
    cwd: dir,
    env: { ...QUIET, PATH, CREWAI_PYTHON, HOME: dir },
    execArgv: WITH_TYPESCRIPT,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const lastWords = child.stderr ? readAll(child.stderr) : Promise.resolve("");
  const exited = once(child, "exit");
  let runs = 0;

  async function close(): Promise<void> {
    if (child.connected) child.disconnect();
    await exited;
    model.close();
    rmSync(dir, { recursive: true, force: true });
  }

  async function answer<T>(): Promise<T> {
    const [message] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    if (message && !model.fault) return message as T;
    await close();
    throw new Error(`${name} failed. ${model.fault?.message ?? (await lastWords)}`);
  }

  async function time({ atOnce = 1, pace }: Parameters<Stage["time"]>[0] = {}): Promise<Timing> {
    const weeks = Array.from({ length: atOnce }, () => `w${++runs}`);
    model.pace = pace;
    child.send(weeks);
    const timing = await answer<Timing>();
    check?.(dir, weeks);
    return timing;
  }

  async function record(pace?: Pace): Promise<Exchange[]> {
    const log: Exchange[] = [];
    model.log = log;
    await time({ pace });
    model.log = undefined;
    return log;
  }

  await answer();
  const storedBytes = () => (existsSync(database) ? bytesIn(database) : undefined);
  return { contestant, time, record, storedBytes, close };
}

/** Has the contestants ready for as long as `use` takes. */
export async function onStage<T>(
  contestants: Contestant[],
  use: (stages: Stage[]) => Promise<T>,
): Promise<T> {
  const stages: Stage[] = [];
  try {
    for (const contestant of contestants) stages.push(await openStage(contestant));
    return await use(stages);
  } finally {
    await Promise.all(stages.map((stage) => stage.close()));
  }
}
