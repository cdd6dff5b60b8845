import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CadreError, messageOf } from "../core/errors.js";
import { stateFolder } from "../servers/state-folder.js";

/** What earlier runs left, and the keys, which are passed on in memory. */
const LEFT_OUT = [".cadre", ".git", "reports", "outbox", ".env"];
const PACKAGES = new Set(["node_modules", ".venv", "venv"]);
const MOST_COPIED_BYTES = 64 * 2 ** 20;
const MOST_ENTRIES = 20_000;

/**
 * Does `work` on a copy of `dir` that lacks the paths in `without`, and then deletes the copy.
 * Installed packages and very large files, such as a model's weights, are linked to.
 */
export async function onCopy<T>(
  dir: string,
  without: string[],
  work: (copy: string) => Promise<T>,
): Promise<T> {
  const copy = mkdtempSync(join(tmpdir(), "cadre-eval-"));
  const skipped = new Set([...LEFT_OUT, ...without, copy].map((path) => resolve(dir, path)));
  let room = MOST_ENTRIES;

  function copyFolder(from: string, to: string): void {
    for (const name of readdirSync(from)) {
      const [source, target] = [join(from, name), join(to, name)];
      const stats = skipped.has(source) ? undefined : statSync(source, { throwIfNoEntry: false });
      if (!stats) continue;
      if (--room < 0) throw new Error(`it holds more than ${MOST_ENTRIES} files`);
      if (PACKAGES.has(name) || stats.size > MOST_COPIED_BYTES) {
        symlinkSync(source, target, stats.isDirectory() ? "junction" : "file");
      } else if (stats.isDirectory()) {
        mkdirSync(target);
        copyFolder(source, target);
      } else if (stats.isFile()) copyFileSync(source, target);
    }
  }

  try {
    try {
      copyFolder(dir, copy);
      const installed = resolve(dir, ".cadre", "packages");
      if (existsSync(installed)) symlinkSync(installed, join(stateFolder(copy), "packages"), "junction");
    } catch (cause) {
      const message = `Each case runs on a copy of ${dir}, which cannot be made: ${messageOf(cause)}.`;
      throw new CadreError("invalid_call", message, { cause });
    }
    return await work(copy);
  } finally {
    rmSync(copy, { recursive: true, force: true, maxRetries: 3 });
  }
}
