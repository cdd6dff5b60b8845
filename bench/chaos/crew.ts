import { type ChildProcess, fork } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent } from "../../src/index.js";
import type { Message, Orders, Reply } from "./worker.js";

const LIBRARY = new URL("../../dist/index.js", import.meta.url).href;

/** Longer than a lease. */
const FREEZE_MS = 6500;

type Answer<Name extends keyof Orders> = Awaited<ReturnType<Orders[Name]>>;

export interface Posting {
  script: string;
  dir: string;
  env: Record<string, string>;
  /** Each process is a server too, on a store that is sometimes away. */
  serves?: boolean;
  onEvent(event: RunEvent, worker: Worker): void;
}

/** One life of a process that drives runs. */
export class Worker {
  static #started = 0;
  /** Its API key, by which the model's stand-in knows it. */
  readonly name = `chaos-worker-${++Worker.#started}`;
  readonly ended: Promise<void>;
  alive = true;
  wasFrozen = false;
  /** What it said as it ended, if nobody had asked it to end and it did not end well. */
  crash: string | undefined;
  #killed = false;
  #sent = 0;
  readonly #serves: boolean;
  readonly #child: ChildProcess;
  readonly #ready: Promise<void>;
  readonly #waiting = new Map<number, (reply: Reply) => void>();

  constructor({ script, dir, env, serves = false, onEvent }: Posting) {
    this.#serves = serves;
    const child = fork(script, [LIBRARY, serves ? "serve" : ""], {
      cwd: dir,
      env: { ...env, PATH: process.env.PATH, TMPDIR: dir, OPENAI_API_KEY: this.name },
      execArgv: ["--expose-gc"],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    this.#child = child;
    let said = "";
    child.stderr?.on("data", (chunk) => {
      said += chunk;
    });
    this.ended = new Promise((resolve) => {
      child.once("exit", (code, signal) => {
        this.alive = false;
        if (!this.#killed && code !== 0) this.crash = `It ended with ${code ?? signal}. ${said.slice(-2000)}`;
        for (const [number, answer] of this.#waiting) answer({ number });
        resolve();
      });
    });
    this.#ready = new Promise((resolve) => {
      child.on("message", (message: Message) => {
        if ("ready" in message) resolve();
        else if ("event" in message) onEvent(message.event, this);
        else this.#waiting.get(message.number)?.(message);
      });
      void this.ended.then(resolve);
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Undefined if the process died first, or lost its store. The order may have been carried out all the same. */
  async ask<Name extends keyof Orders>(name: Name, ...args: Parameters<Orders[Name]>) {
    await this.#ready;
    if (!this.alive) return undefined;
    const number = ++this.#sent;
    const { value, error } = await new Promise<Reply>((resolve) => {
      this.#waiting.set(number, resolve);
      this.#child.send({ number, name, args }, () => {});
    });
    this.#waiting.delete(number);
    if (this.#serves && error?.code === "store_failed" && error.transient) return sleep(500, undefined);
    if (error) throw Object.assign(new Error(`${name}: ${error.message}`), { code: error.code });
    return value as Answer<Name> | undefined;
  }

  /** False if it was dead or dying already. */
  kill(): boolean {
    if (this.#killed || !this.alive) return false;
    this.#killed = true;
    return this.#child.kill("SIGKILL");
  }

  async freeze(): Promise<void> {
    this.wasFrozen = true;
    this.#child.kill("SIGSTOP");
    await Promise.race([sleep(FREEZE_MS), this.ended]);
    this.#child.kill("SIGCONT");
  }

  /** Asks it to close its Cadre, after which nothing should keep it alive. */
  async dismiss(): Promise<void> {
    await this.#ready;
    if (this.#child.connected) this.#child.disconnect();
  }
}

/** Two processes on one store. One that is killed is replaced when it is next needed. */
export class Crew {
  readonly everyone: Worker[] = [];
  readonly #seats: Worker[] = [];
  readonly #posting: Posting;
  #disbanded = false;

  constructor(posting: Posting) {
    this.#posting = posting;
  }

  at(seat: number): Worker {
    const seated = this.#seats[seat];
    if (seated?.alive) return seated;
    if (seated?.crash) throw new Error(`A process crashed. ${seated.crash}`);
    if (this.#disbanded) throw new Error("The trials have been stopped.");
    const worker = new Worker(this.#posting);
    this.#seats[seat] = worker;
    this.everyone.push(worker);
    return worker;
  }

  /** Asks until some process lives to answer. */
  async insist<Name extends keyof Orders>(seat: number, name: Name, ...args: Parameters<Orders[Name]>) {
    for (;;) {
      const answer = await this.at(seat).ask(name, ...args);
      if (answer !== undefined) return answer;
    }
  }

  disband(): void {
    this.#disbanded = true;
    for (const worker of this.everyone) void worker.dismiss();
  }
}

function worksIn(dir: string, pid: number): boolean {
  try {
    return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${dir}/`);
  } catch {
    // It has ended, or is another user's.
    return false;
  }
}

/** The processes that still work in `dir` after `patienceMs`. All that a worker starts works there. */
export async function survivors(dir: string, patienceMs: number, among?: number[]): Promise<number[]> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const pids = among ?? readdirSync("/proc").map(Number).filter(Number.isInteger);
    const left = pids.filter((pid) => worksIn(dir, pid));
    if (left.length === 0 || Date.now() >= deadline) return left;
    await sleep(50);
  }
}
