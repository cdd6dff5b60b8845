// The files that come with a request. Their bytes are kept in the store, so that any process can carry the run on.
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { CadreError, messageOf } from "../core/errors.js";
import { hashText, type JsonObject } from "../core/json.js";
import type { Job } from "../core/run.js";
import type { RunRow } from "../core/store.js";
import { type ActiveRun, type ContextWith, flag } from "../journal/context.js";
import { attachedFiles } from "../journal/files.js";
import type { Opening } from "../journal/kinds.js";
import { readResult } from "../journal/results.js";
import type { Redact } from "../journal/secrets.js";

type Attachments = NonNullable<Job["attachments"]>;
type Kept = { data: string; text?: string; fault?: string };

const MOST_MB = 20;
const MOST_CARRIED = 20;
const PLAIN = /^\.(csv|tsv|json|jsonl|xml|ya?ml|log|md|markdown|eml|ics)$/;

const refusal = (message: string) => new CadreError("invalid_call", message);

/** A name that is safe as a file's, and that a comma does not split in a list of files. */
function safeName(written: string): string {
  const name = written.replace(/^.*[\\/]/s, "").replace(/[\p{Cc}<>:"|?*,]|^\./gu, "_") || "file";
  // File systems take 255 bytes in a name, and its end holds the extension.
  return Buffer.byteLength(name) > 240 ? [...name].slice(-60).join("") : name;
}

/** The words of a document, which a model gets as an input. Any other file is only a file. */
async function wordsOf(name: string, data: string): Promise<Omit<Kept, "data">> {
  const { readers } = await import("../servers/knowledge/formats.js");
  const extension = extname(name).toLowerCase();
  try {
    const sections = await readers.get(PLAIN.test(extension) ? ".txt" : extension)?.(
      Buffer.from(data, "base64"),
    );
    return { text: sections?.map(({ text }) => text).join("\n\n") };
  } catch (error) {
    return { fault: `The attachment ${name} cannot be read: ${messageOf(error)}.` };
  }
}

/** The attachments as a new run's job lists them, and the results that hold them. */
export async function keepAttachments(given: Attachments, redact: Redact) {
  if (given.reduce((sum, { data = "" }) => sum + Buffer.byteLength(data, "base64"), 0) > MOST_MB * 1e6)
    throw refusal(`The attachments come to more than ${MOST_MB} MB. Send fewer, or smaller ones.`);
  const results = new Map<string, string>();
  const attachments: Attachments = [];
  for (const { name: written, data } of given) {
    const name = safeName(redact(written));
    if (data === undefined)
      throw refusal(`The attachment ${name} has no \`data\`. Give its bytes in base64.`);
    const id = hashText(`${name} ${data}`, 24);
    results.set(id, JSON.stringify({ output: { data, ...redact(await wordsOf(name, data)) } }));
    attachments.push({ name, id });
  }
  return { attachments, seed: { records: [], results: [...results] } };
}

/** The files of a thread's earlier requests, given newest first, that a follow-up has too. A name means its newest file. */
export function stillAttached(job: Job, earlier: RunRow[]): Opening["attached"] {
  const own = job.attachments ?? [];
  const all = earlier.flatMap((row) =>
    (row.job.attachments ?? []).map((file) => ({ ...file, runId: row.id })),
  );
  const names = [...own, ...all].map(({ name }) => name);
  const kept = all.filter(({ name }, index) => names.indexOf(name) === own.length + index);
  return job.graph === undefined && kept.length > 0 ? kept.slice(0, MOST_CARRIED) : undefined;
}

/** Puts a run's attachments on this machine. Gives their paths, and the documents' words by a name made from the file's. */
export async function openAttachments(ctx: ContextWith<keyof ActiveRun>) {
  const { id: runId, store } = ctx.run;
  const files: string[] = [];
  const inputs: JsonObject = {};
  for (const [index, { name, id, holder, file }] of attachedFiles(ctx.run).entries()) {
    if (holder !== runId && !(await store.getRun(holder))) {
      flag(ctx, `The attachment ${name} was deleted with the run that it came with. Attach it again.`);
      continue;
    }
    const { data, fault, text = fault } = (await readResult(store, holder, id)).output as Kept;
    if (!existsSync(file)) {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(`${file}.part`, data, "base64");
      await rename(`${file}.part`, file);
    }
    files.push(file);
    if (fault) flag(ctx, fault);
    const key = name.replace(/\W+/g, "_");
    if (text !== undefined) inputs[/^[a-z]/i.test(key) && !(key in inputs) ? key : `file${index + 1}`] = text;
  }
  return { files, inputs };
}
