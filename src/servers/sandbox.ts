import { spawnSync } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Readable } from "node:stream";

/** What a sandboxed command may see. Paths are absolute, and keep their place; the deeper one wins. */
export interface Sandbox {
  /** The one folder where changes last. `/tmp`, which is also `HOME`, is private and thrown away. */
  writable?: string;
  /** Files and folders to show besides the system's. Those that do not exist are passed over. */
  readOnly?: string[];
  /** Existing files and folders, inside those shown, whose contents must not be seen. */
  hidden?: string[];
  /** Folders to show read-only in another place: from the place inside to the folder outside. */
  moved?: Record<string, string>;
  /** Folders to search for programs, before the system's. */
  bin?: string[];
  /** It shares this machine's network. */
  network?: boolean;
  /** All that is not shown is then one private file system of this size. */
  diskMb?: number;
  /** A descriptor on which bubblewrap reports the id of the sandbox's first process. */
  infoFd?: number;
  /** The writable folder by default. */
  cwd?: string;
  env?: Record<string, string>;
}

// Not the whole of /usr or /etc: images keep applications in /usr/src, and /etc holds credentials.
const SYSTEM = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...["libexec", "share", "include", "local/bin", "local/lib", "local/share"].map((name) => `/usr/${name}`),
  ...["alternatives", "ld.so.cache", "localtime", "fonts"].map((name) => `/etc/${name}`),
];

// Debian keeps parts of LibreOffice, ImageMagick, Ghostscript, Matplotlib and TeX outside /usr.
const PROGRAM_PARTS = [
  ...["libreoffice", "ImageMagick-6", "ImageMagick-7", "matplotlibrc", "mime.types", "texmf"].map(
    (name) => `/etc/${name}`,
  ),
  ...["lib/libreoffice", "lib/ghostscript", "lib/texmf", "cache/fontconfig"].map((name) => `/var/${name}`),
];

const NETWORK = ["resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "pki/tls/certs", "pki/ca-trust"].map(
  (name) => `/etc/${name}`,
);

/**
 * Wraps a command line in bubblewrap: no network, no inherited variables, no home folder, and no life
 * beyond its parent's. `node` and `python3` are the ones this process would run, wherever installed.
 */
export function sandboxed(argv: string[], sandbox: Sandbox): { command: string; args: string[] } {
  const { writable, readOnly = [], hidden = [], cwd = writable ?? "/tmp" } = sandbox;
  const { moved = {}, bin = [], network, diskMb, infoFd } = sandbox;
  const runtimes = [nodeRuntime(), ...(/(^|\/)node$/.test(argv[0] ?? "") ? [] : pythonRuntime())];
  const path = [
    ...bin,
    ...runtimes.map((runtime) => runtime.bin).reverse(),
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
  ];
  const env = { PATH: path.join(":"), HOME: "/tmp", LANG: "C.UTF-8", ...sandbox.env };
  const shown = new Set([
    ...SYSTEM,
    ...PROGRAM_PARTS,
    ...runtimes.flatMap((runtime) => runtime.paths),
    ...readOnly,
    ...(network ? NETWORK : []),
  ]);
  const mounts = [
    ...[...shown].map((at) => ({ at, args: ["--ro-bind-try", at, at] })),
    ...Object.entries(moved).map(([at, from]) => ({ at, args: ["--ro-bind", from, at] })),
    ...(writable ? [{ at: writable, args: ["--bind", writable, writable] }] : []),
    ...hidden.map((at) => ({ at, args: cover(at) })),
  ].sort((a, b) => a.at.length - b.at.length);
  return {
    // Bubblewrap's own environment is readable inside, as process 1, so it starts with none.
    command: "/usr/bin/env",
    args: [
      ...["-i", onPath("bwrap") ?? "bwrap", "--unshare-all", "--die-with-parent", "--new-session"],
      ...(network ? ["--share-net"] : []),
      ...(infoFd ? ["--info-fd", String(infoFd)] : []),
      ...(diskMb ? tmpfs("/", diskMb) : ["--tmpfs", "/tmp"]),
      ...["--cap-drop", "ALL", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
      ...(diskMb ? [...tmpfs("/dev/shm", Math.min(diskMb, 64)), "--remount-ro", "/dev"] : []),
      ...mounts.flatMap((mount) => mount.args),
      ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
      ...["--chdir", cwd, "--", ...argv],
    ],
  };
}

let works: boolean | undefined;

/** False where bubblewrap is missing, or the kernel or container refuses it namespaces. */
export function sandboxWorks(): boolean {
  if (works === undefined) {
    const { command, args } = sandboxed([process.execPath, "--version"], {});
    works = spawnSync(command, args, { stdio: "ignore", timeout: 30_000 }).status === 0;
  }
  return works;
}

const tmpfs = (at: string, megabytes: number) => ["--size", String(megabytes * 2 ** 20), "--tmpfs", at];

function cover(path: string): string[] {
  return statSync(path).isDirectory()
    ? ["--tmpfs", path, "--remount-ro", path]
    : ["--ro-bind", "/dev/null", path];
}

function onPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => path.startsWith("/") && existsSync(path));
}

interface Runtime {
  bin: string;
  paths: string[];
}

/** An installation's code, and not its whole prefix, which may be the home folder or `~/.local`. */
function installedAt(prefix: string): string[] {
  return ["bin", "lib", "lib64", "pyvenv.cfg"].map((name) => join(prefix, name));
}

function nodeRuntime(): Runtime {
  const bin = dirname(process.execPath);
  return { bin, paths: [process.execPath, ...installedAt(dirname(bin))] };
}

let python: Runtime[] | undefined;

/** Python is asked where it lives, because `python3` may be a pyenv shim or a virtual environment's link. */
function pythonRuntime(): Runtime[] {
  if (python) return python;
  const script = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')";
  const asked = spawnSync("python3", ["-I", "-c", script], { encoding: "utf8", timeout: 30_000 });
  const [executable, ...prefixes] = asked.status === 0 ? asked.stdout.trim().split("\n") : [];
  python = executable
    ? [{ bin: dirname(executable), paths: [realpathSync(executable), ...prefixes.flatMap(installedAt)] }]
    : [];
  return python;
}

const MAX_OUTPUT = 100_000;

/** Keeps the end of long output, where test runners put their verdict. */
export async function ending(stream: Readable): Promise<{ text: string; cut: boolean }> {
  let [text, length] = ["", 0];
  for await (const chunk of stream.setEncoding("utf8")) {
    text = (text + chunk).slice(-MAX_OUTPUT);
    length += chunk.length;
  }
  return { text, cut: length > MAX_OUTPUT };
}
