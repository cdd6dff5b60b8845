import type { Stats } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, isAbsolute, join, relative, resolve, sep } from "node:path";

const MAX_BYTES = 25_000_000;
const SECRET_NAME = /^\.(env|cadre$)/i;

/** Reads files of the workspace or of `.cadre/files/`. A link is judged by where it leads. */
export async function readAttachments(dir: string, paths: string[]) {
  const attachments: { filename: string; content: Buffer }[] = [];
  let bytes = 0;
  for (const path of paths) {
    const refusal = (why: string) => new Error(`Cannot attach ${path}: ${why}. Nothing was sent.`);
    const real = await realpath(resolve(dir, path)).catch(() => undefined);
    if (!real) throw refusal("there is no such file");
    const file = await stat(real);
    if (!(await isShareable(dir, real)) || (await isEnvFile(dir, file))) {
      throw refusal("only the workspace's files can be mailed, and not .env or Cadre's own state");
    }
    if (!file.isFile()) throw refusal("it is not a file");
    bytes += file.size;
    if (bytes > MAX_BYTES) throw refusal(`the attachments come to more than ${MAX_BYTES / 1e6} MB`);
    attachments.push({ filename: basename(path), content: await readFile(real) });
  }
  return attachments;
}

async function isShareable(dir: string, real: string): Promise<boolean> {
  const root = await realpath(dir);
  // The state folder may itself be a link, to another disk or to a folder of the workspace.
  const state = await realpath(join(root, ".cadre")).catch(() => join(root, ".cadre"));
  const parts = partsUnder(partsUnder(state, real) ? join(state, "files") : root, real);
  return parts?.every((part) => !SECRET_NAME.test(part)) ?? false;
}

function partsUnder(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const parts = way.split(sep);
  return parts[0] === ".." || isAbsolute(way) ? undefined : parts;
}

/** Knows a `.env` file under another name: a hard link to it, or the file that it links to. */
async function isEnvFile(dir: string, file: Stats): Promise<boolean> {
  const names = (await readdir(dir)).filter((name) => SECRET_NAME.test(name));
  const secrets = await Promise.all(names.map((name) => stat(join(dir, name)).catch(() => undefined)));
  return secrets.some((secret) => secret?.ino === file.ino && secret.dev === file.dev);
}
