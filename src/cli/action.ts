import { once } from "node:events";
import { constants } from "node:os";
import type { Command } from "commander";
import type { Cadre } from "../api.js";
import type { CadreOptions } from "../cadre.js";
import { proxyWholeProcess } from "../servers/remote/proxy.js";
import { note, write, writeJson } from "./output.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Under `npm start` or `npx`, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 500;

export type StopSignal = (typeof SIGNALS)[number];

export const exitStatusOf = (signal: StopSignal): number => 128 + constants.signals[signal];

/** A signal ended a command that has no way of its own to wind down. */
export class Interruption extends Error {
  readonly exitStatus: number;

  constructor(signal: StopSignal) {
    super(`Stopped by ${signal === "SIGINT" ? "Ctrl-C" : signal}.`);
    this.exitStatus = exitStatusOf(signal);
  }
}

interface Globals {
  dir?: string;
  json?: boolean;
  token?: string;
  /** What the user types to start this program. */
  invokedAs?: string;
}

const forShell = (word: string) =>
  /^[\p{L}\p{N}_./:@+=,-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** LangChain reads its tracing variables from the process alone, so those in the folder's `.env` are copied there. */
function withLangSmith(cadre: Cadre): Cadre {
  for (const [name, value] of Object.entries(cadre.env))
    if (name.startsWith("LANGSMITH_") && value !== undefined) process.env[name] ??= value;
  return cadre;
}

/** What every command works with. */
export class Cli {
  readonly dir: string;
  readonly json: boolean;
  /** The token of the person at the keyboard, if they have given one. */
  readonly token: string | undefined;
  /** The files have faults, and were opened all the same. */
  hasFaults = false;
  /** The options for a command that only looks at runs or stops them, which must work whatever the files hold. */
  readonly despiteFaults: CadreOptions = {
    onFault: ({ message }) => {
      this.hasFaults = true;
      note(
        `The files have faults. Until they are mended, runs can only be looked at and stopped.\n${message}\n`,
      );
    },
  };
  private readonly invokedAs: string;
  private readonly interruption = new AbortController();
  /** Aborted by Ctrl-C or SIGTERM, outside `handlingStop` and `stopped`. */
  readonly signal: AbortSignal = this.interruption.signal;
  private readonly opened: Promise<Cadre>[] = [];
  private handler: ((signal: StopSignal) => void) | undefined;
  private stopping = false;
  private heardAt = 0;

  constructor({ dir = ".", json = false, token, invokedAs = "cadre" }: Globals) {
    this.invokedAs = invokedAs;
    this.dir = dir;
    this.json = json;
    this.token = token || process.env.CADRE_PERSON_TOKEN || undefined;
    for (const signal of SIGNALS) process.on(signal, () => this.hear(signal));
  }

  /** Opens the organisation in `--dir`. It is closed when the command ends, however that comes about. */
  open(options: CadreOptions = {}): Promise<Cadre> {
    const opening = import("../cadre.js")
      .then(({ openCadre }) => openCadre({ dir: this.dir, ...options }))
      .then(withLangSmith)
      .then(async (cadre) => {
        await proxyWholeProcess(cadre.env);
        return cadre;
      });
    this.opened.push(opening);
    return opening;
  }

  /** The command's result: `value` under `--json`, and otherwise `text`. Call it once. */
  print(value: unknown, text: string | (() => string)): void {
    if (this.signal.aborted) return;
    if (this.json) writeJson(value);
    else write(typeof text === "string" ? text : text());
  }

  /** A command for this organisation, ready to paste into a shell. */
  command(...words: string[]): string {
    return this.commandIn(this.dir, words);
  }

  commandIn(dir: string, words: string[]): string {
    const place = dir === "." ? [] : ["--dir", dir];
    return [this.invokedAs, ...[...words, ...place].map(forShell)].join(" ");
  }

  /**
   * Does `work`, with `handler` to wind it down on Ctrl-C or SIGTERM.
   * Outside such work, a signal closes the organisation and ends the process.
   */
  async handlingStop<T>(handler: (signal: StopSignal) => void, work: () => Promise<T>): Promise<T> {
    const outer = this.handler;
    this.handler = handler;
    try {
      return await work();
    } finally {
      this.handler = outer;
      this.stopping = false;
    }
  }

  /** Resolves at the next Ctrl-C or SIGTERM: for a command that serves until then. */
  stopped(): Promise<StopSignal> {
    return new Promise((resolve) => {
      this.handler = resolve;
    });
  }

  async close(): Promise<void> {
    const cadres = await Promise.all(this.opened.map((opening) => opening.catch(() => undefined)));
    await Promise.all(cadres.map((cadre) => cadre?.close()));
  }

  private hear(signal: StopSignal): void {
    if (signal === "SIGINT" && Date.now() - this.heardAt < ECHO_MS) return;
    this.heardAt = Date.now();
    if (this.stopping) {
      if (signal === "SIGINT") process.exit(exitStatusOf(signal));
      return;
    }
    this.stopping = true;
    if (this.handler) this.handler(signal);
    else this.interruption.abort(new Interruption(signal));
  }
}

/**
 * Makes a commander action of `work`, which gets the command's arguments and then its options.
 * A thrown `CadreError` sets the exit status; for any other ending, set `process.exitCode`.
 */
export function action<Args extends unknown[]>(work: (cli: Cli, ...args: Args) => Promise<void>) {
  return async function (this: Command, ...args: unknown[]): Promise<void> {
    const cli = new Cli(this.optsWithGlobals());
    try {
      const interrupted = once(cli.signal, "abort");
      await Promise.race([interrupted, work(cli, ...(args as Args))]);
      cli.signal.throwIfAborted();
    } finally {
      await cli.close();
    }
  };
}
