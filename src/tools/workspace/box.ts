// The file system and the processes of one command.
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import {
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  realpath,
  rm,
  statfs,
  symlink,
  writeFile,
} from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CadreError } from "../../core/errors.js";
import { ending, type Sandbox, sandboxed, sandboxWorks } from "../../servers/sandbox.js";
import { Child } from "../child.js";

const MOST_PROCESSES = 256;
const WATCH_EVERY_MS = 100;

// It reports on descriptor 3 that the file system is there, and then waits for us to fill it. Output goes through
// named pipes, since Node's pipes are sockets, which `> /dev/stderr` cannot open.
const STARTER = `mkdir -p "$0/run" && mkfifo "$0/run/out" "$0/run/err" || exit
exec 1<>"$0/run/out" 2<>"$0/run/err"
echo >&3; read -r _ || exit
exec bash "$0/run/command" </dev/null 3>&-`;

export interface Allowance {
  timeoutMs: number;
  memoryMb: number;
  diskMb: number;
}

export interface Ending {
  exitCode: number;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

/** A waiting shell with a file system of its own. */
export interface Box {
  /** Where this process finds the box's `/`. It can still be read after the command has ended. */
  root: string;
  /** What the command must put before an absolute path. It is empty in the sandbox. */
  prefix: string;
  /** Runs a bash script, once. When it settles, none of its processes is left. */
  run(script: string, signal: AbortSignal): Promise<Ending>;
  close(): Promise<void>;
}

const overLimit = (what: string, setting: string) =>
  new CadreError(
    "tool_failed",
    `The command was stopped, and its files were not kept: ${what}. A person can raise scripts.${setting} in cadre.yaml.`,
  );

async function ready(child: Child): Promise<void> {
  const said = once(child.process.stdio[3] as Readable, "data").then(() => undefined);
  const ended = await Promise.race([said, child.ended]);
  if (ended) throw new CadreError("tool_failed", `The shell did not start: ${ended}.${child.lastWords}`);
}

const pipeAt = (path: string) =>
  new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });

/** `excess` is asked again and again, and gives the error to stop the command with. */
async function supervise(
  child: Child,
  root: string,
  script: string,
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  excess?: () => Promise<CadreError | undefined>,
): Promise<Ending> {
  await writeFile(join(root, "run/command"), script);
  const pipes = [pipeAt(join(root, "run/out")), pipeAt(join(root, "run/err"))] as const;
  const output = Promise.all([ending(pipes[0]), ending(pipes[1])]);
  output.catch(() => {});
  const late = AbortSignal.timeout(timeoutMs);
  try {
    child.process.stdin?.end("\n");
    while (!(await Promise.race([child.ended, sleep(WATCH_EVERY_MS)]))) {
      signal.throwIfAborted();
      const fault = late.aborted
        ? overLimit(`it ran for ${timeoutMs / 1000} s`, "timeout")
        : await excess?.();
      if (fault) throw fault;
    }
    const [out, err] = await output;
    const exitCode = child.process.exitCode ?? 137;
    return { exitCode, stdout: out.text, stderr: err.text, truncated: out.cut || err.cut };
  } finally {
    for (const pipe of pipes) pipe.destroy();
  }
}

const processesIn = async (proc: string) => (await readdir(proc)).filter((name) => /^\d+$/.test(name));

/** No limit that an ordinary user may set covers a tree of processes, so their memory is added up. */
async function excessIn(proc: string, memoryMb: number): Promise<CadreError | undefined> {
  const ids = await processesIn(proc);
  if (ids.length > MOST_PROCESSES)
    return new CadreError(
      "tool_failed",
      `The command was stopped: it started over ${MOST_PROCESSES} processes.`,
    );
  const statuses = await Promise.all(
    ids.map((id) => readFile(join(proc, id, "status"), "utf8").catch(() => "")),
  );
  const sizes = [...statuses.join("").matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)];
  const kilobytes = sizes.reduce((sum, [, size]) => sum + Number(size), 0);
  return kilobytes > memoryMb * 1024
    ? overLimit(`it used over ${memoryMb} MB of memory`, "memoryMb")
    : undefined;
}

/**
 * The sandbox's whole file system is a tmpfs of a fixed size, so the kernel enforces the limit on disk, and nothing
 * of ours is writable inside. We reach it through /proc, and an open descriptor keeps it after its last process.
 */
async function sealedBox(sandbox: Sandbox, { timeoutMs, memoryMb, diskMb }: Allowance): Promise<Box> {
  const { command, args } = sandboxed(["/bin/sh", "-c", STARTER, ""], { ...sandbox, diskMb, infoFd: 4 });
  const child = new Child(command, args, { stdio: ["pipe", "ignore", "pipe", "pipe", "pipe"] });
  const [info] = await Promise.all([text(child.process.stdio[4] as Readable), ready(child)]);
  const inside = `/proc/${JSON.parse(info)["child-pid"]}/root`;
  const held = [inside, `${inside}/proc`].map((path) => openSync(path, "r"));
  const [root = "", proc = ""] = held.map((descriptor) => `/proc/self/fd/${descriptor}/`);
  return {
    root,
    prefix: "",
    async run(script, signal) {
      const result = await supervise(child, root, script, { signal, timeoutMs }, () =>
        excessIn(proc, memoryMb),
      );
      while ((await processesIn(proc)).some((id) => id !== "1")) await sleep(5, undefined, { signal });
      if ((await statfs(root)).bavail === 0) throw overLimit(`it filled its ${diskMb} MB of disk`, "diskMb");
      return result;
    },
    async close() {
      child.kill("SIGKILL");
      await child.ended;
      for (const descriptor of held) closeSync(descriptor);
    },
  };
}

/** For trusted work where there is no sandbox: a temporary folder, which confines nothing and limits only time. */
async function openBox(
  { readOnly = [], moved = {}, bin = [], env }: Sandbox,
  limits: Allowance,
): Promise<Box> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "cadre-command-")));
  for (const [at, from] of [...readOnly.map((path) => [path, path] as const), ...Object.entries(moved)]) {
    await mkdir(dirname(join(root, at)), { recursive: true });
    await symlink(from, join(root, at));
  }
  const child = new Child("/bin/sh", ["-c", STARTER, root], {
    env: { PATH: [...bin, process.env.PATH].join(":"), LANG: "C.UTF-8", ...env },
    stdio: ["pipe", "ignore", "pipe", "pipe"],
  });
  await ready(child);
  return {
    root,
    prefix: root,
    run: (script, signal) => supervise(child, root, script, { signal, ...limits }),
    async close() {
      child.kill("SIGKILL");
      await child.ended;
      await rm(root, { recursive: true, force: true });
    },
  };
}

export const newBox = (sandbox: Sandbox, allowance: Allowance): Promise<Box> =>
  (sandboxWorks() ? sealedBox : openBox)(sandbox, allowance);
