import type { Stats } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import { Fence } from "../files/fence.js";

const MAX_BYTES = 25_000_000;

const refusal = (path: string, why: string) => new Error(`Cannot attach ${path}: ${why}. Nothing was sent.`);

/** `copies` gives the file to read in place of a path. */
export async function readAttachments(dir: string, paths: string[], copies: Record<string, string> = {}) {
  const attachments: { filename: string; content: Buffer }[] = [];
  let bytes = 0;
  for (const path of paths) {
    const { place, size } = await attachable(dir, (Object.hasOwn(copies, path) && copies[path]) || path);
    bytes += size;
    if (bytes > MAX_BYTES) throw refusal(path, `the attachments come to more than ${MAX_BYTES / 1e6} MB`);
    attachments.push({ filename: basename(path), content: await readFile(place) });
  }
  return attachments;
}

/** Throws unless the files server would let an agent read the file, or it is under `.cadre/files/`. */
export async function attachable(dir: string, path: string): Promise<{ place: string; size: number }> {
  const place = await readable(dir, path);
  const file = await stat(place).catch(() => undefined);
  if (!file) throw refusal(path, "there is no such file");
  if (!file.isFile()) throw refusal(path, "it is not a file");
  if (await isEnvFile(dir, file)) throw refusal(path, "it is private");
  return { place, size: file.size };
}

async function readable(dir: string, path: string): Promise<string> {
  const real = (place: string) => realpath(place).catch(() => place);
  const runFiles = join(await real(resolve(dir, ".cadre")), "files");
  const place = await real(resolve(dir, path));
  return place.startsWith(runFiles + sep)
    ? new Fence(runFiles).readable(place)
    : new Fence(dir).readable(path);
}

/** A hard link to a `.env` file cannot be told by its path. */
async function isEnvFile(dir: string, file: Stats): Promise<boolean> {
  const names = (await readdir(dir)).filter((name) => /^\.env/i.test(name));
  const secrets = await Promise.all(names.map((name) => stat(join(dir, name)).catch(() => undefined)));
  return secrets.some((secret) => secret?.ino === file.ino && secret.dev === file.dev);
}
