import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { CadreError } from "../core/errors.js";
import type { Env, Settings } from "../core/settings.js";
import { fetchWith } from "../servers/remote/proxy.js";
import { readFault } from "./faults.js";

export type Progress = (download: { name: string; receivedBytes: number; totalBytes: number }) => void;

/** A GGUF file, and where to get it if it is not there yet. */
export interface Weights {
  file: string;
  download?: { name: string; url: string; env: Env };
}

/** Apache-2.0, 1.5 GB, trained to call tools, and quick enough on a laptop's processor. */
const DEFAULT = "hf:ibm-granite/granite-3.3-2b-instruct-GGUF/granite-3.3-2b-instruct-Q4_K_M.gguf";
const ON_HUB = /^hf:(\w[\w.-]*\/\w[\w.-]*)\/((?:\w[\w.-]*\/)*\w[\w.-]*\.gguf)$/;
const INSTEAD = "Or name a file that you have, as `local/./model.gguf`.";

export const isLocal = (model: string) => model === "local" || model.startsWith("local/");

export function findWeights(model: string, { env, dir }: Pick<Settings, "env" | "dir">): Weights {
  const source = model.slice("local/".length) || DEFAULT;
  const [, repository, path] = ON_HUB.exec(source) ?? [];
  if (repository && path) {
    const cache = env.XDG_CACHE_HOME || env.LOCALAPPDATA || join(homedir(), ".cache");
    const hub = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
    const download = { name: `${repository}/${path}`, url: `${hub}/${repository}/resolve/main/${path}`, env };
    return { file: join(cache, "cadre", "models", repository, path), download };
  }
  const file = resolve(dir, source.replace(/^~(?=[\\/])/, homedir()));
  if (existsSync(file)) return { file };
  const advice = "Write `local`, `local/./model.gguf` or `local/hf:owner/repository/model.gguf`.";
  throw new CadreError("no_model", `There is no model file at ${file}. ${advice}`);
}

/** Downloads the file unless it is there. It gets its name only when whole, so a part is never loaded. */
export async function fetchWeights({ file, download }: Weights, signal: AbortSignal, progress?: Progress) {
  if (!download || existsSync(file)) return;
  const { name, url, env } = download;
  const part = `${file}.${randomUUID().slice(0, 8)}.part`;
  try {
    const response = await fetchWith(env)(url, { signal, headers: { "accept-encoding": "identity" } });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      throw new Error(`HTTP ${response.status}`);
    }
    const totalBytes = Number(response.headers.get("content-length"));
    await mkdir(dirname(file), { recursive: true });
    await pipeline(counted(response.body, name, totalBytes, progress), createWriteStream(part), { signal });
    await rename(part, file);
  } catch (cause) {
    await rm(part, { force: true }).catch(() => {});
    signal.throwIfAborted();
    const advice = `Try again, or set HF_ENDPOINT to a mirror. ${INSTEAD}`;
    const message = `The local model could not be downloaded from ${url}: ${readFault(cause).said}. ${advice}`;
    throw new CadreError("no_model", message, { cause });
  }
}

async function* counted(
  body: AsyncIterable<Uint8Array>,
  name: string,
  totalBytes: number,
  progress?: Progress,
) {
  let [receivedBytes, reportedAt] = [0, 0];
  for await (const chunk of body) {
    // A network's sign-in page comes with status 200, and would stay in the cache for good.
    if (receivedBytes === 0 && !"GGUF".startsWith(Buffer.from(chunk.subarray(0, 4)).toString())) {
      throw new Error("what came is not a GGUF file");
    }
    receivedBytes += chunk.length;
    if (Date.now() - reportedAt >= 100) {
      reportedAt = Date.now();
      progress?.({ name, receivedBytes, totalBytes });
    }
    yield chunk;
  }
  if (receivedBytes === 0) throw new Error("what came is empty");
  progress?.({ name, receivedBytes, totalBytes: receivedBytes });
}
