import type { ChildProcess, SpawnOptions } from "node:child_process";
import type { Socket } from "node:net";
import spawn from "cross-spawn";

const WINDOWS = process.platform === "win32";
const TAIL_LENGTH = 2000;

// The watchdog's input closes when this process ends, however that happens. The group then has two seconds to finish.
const WATCHDOG = `read _
for signal in TERM KILL; do
  for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- -$0 || exit; sleep 0.2; done
  kill -s $signal -- -$0
done`;

const living = new Set<Child>();
const endAll = () => {
  for (const child of living) child.kill("SIGTERM");
};

/** A process and all that it starts, as one group that outlives neither its leader nor this process. */
export class Child {
  readonly process: ChildProcess;
  /** How it ended, in words, once its output has been read. Never rejects. */
  readonly ended: Promise<string>;
  /** Set if it could not be started at all. */
  startError: NodeJS.ErrnoException | undefined;
  #tail = "";

  constructor(command: string, args: string[], options: SpawnOptions) {
    // A group of its own also keeps the terminal's Ctrl-C from it: we decide how it stops.
    const child = spawn(command, args, { ...options, detached: !WINDOWS, windowsHide: true });
    this.process = child;
    const watchdog = child.pid && !WINDOWS ? watch(child.pid) : undefined;
    if (living.size === 0) process.on("exit", endAll);
    living.add(this);
    for (const stream of child.stdio) stream?.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#tail = (this.#tail + text).slice(-TAIL_LENGTH);
    });
    child.on("error", (error) => {
      this.startError = error;
    });
    child.once("exit", () => {
      if (!WINDOWS) this.kill("SIGKILL");
      // Something that left the group may hold the pipes open for ever.
      const timer = setTimeout(() => child.stdio.map((stream) => stream?.destroy()), 2000);
      child.once("close", () => clearTimeout(timer));
    });
    this.ended = new Promise((resolve) => {
      child.once("close", (code, signal) => {
        living.delete(this);
        if (living.size === 0) process.off("exit", endAll);
        watchdog?.kill("SIGKILL");
        resolve(
          this.startError?.message ?? (signal ? `it was ended by ${signal}` : `it exited with code ${code}`),
        );
      });
    });
  }

  /** The last lines on its standard error, to follow a message. Empty if there are none. */
  get lastWords(): string {
    const lines = this.#tail
      .split(/\r?\n/)
      .filter((line) => line.trim() && !/^\s+at .*\d\)?( \{)?$/.test(line));
    return lines.length > 0 ? ` Its last output:\n${lines.slice(-12).join("\n")}` : "";
  }

  kill(signal: NodeJS.Signals): void {
    const { pid } = this.process;
    if (pid === undefined || !living.has(this)) return;
    try {
      if (WINDOWS) spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" });
      else process.kill(-pid, signal);
    } catch {
      // The whole group has gone already.
    }
  }

  /** Lets this process end while the child is idle. */
  unref(): void {
    this.process.unref();
    for (const stream of this.process.stdio) (stream as Socket | null)?.unref();
  }

  /** Closes its input, which asks it to finish, and kills it if it does not. */
  async stop(): Promise<void> {
    this.process.stdin?.end();
    const timers = [
      setTimeout(() => this.kill("SIGTERM"), 250),
      setTimeout(() => this.kill("SIGKILL"), 2000),
    ];
    // An unreferenced child does not keep the process alive until it has ended.
    const waiting = setInterval(() => {}, 1000);
    await this.ended;
    for (const timer of [...timers, waiting]) clearTimeout(timer);
  }
}

function watch(group: number): ChildProcess {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, String(group)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  // Without a shell, the group is still ended on every exit that runs our handlers.
  watchdog.on("error", () => {}).unref();
  (watchdog.stdin as Socket | null)?.unref();
  return watchdog;
}
