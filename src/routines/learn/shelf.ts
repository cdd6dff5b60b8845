import { randomBytes } from "node:crypto";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { CadreError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { loadOrganisation } from "../../org/load.js";
import type { Engine } from "../../runs/engine.js";
import { type Change, readText, withChanges, writeChanges } from "../files.js";
import type { Draft } from "./skills.js";

const COLLECTION = "skill-drafts";

/** `changes` also holds the files that the draft leaves as they are but was written against. */
export interface Proposal extends Omit<Draft, "id" | "files" | "diff" | "createdAt"> {
  changes: Change[];
}

interface Stored extends Proposal {
  version: 1;
  createdAt: string;
}

function diffOf({ path, before, after }: Change): string {
  const from = before === null ? "/dev/null" : `a/${path}`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(from, `b/${path}`, before ?? "", after, undefined, undefined, options);
}

function shown(id: string, { version: _version, changes, ...fields }: Stored): Draft {
  const written = changes.filter(({ before, after }) => before !== after);
  return { id, ...fields, files: written.map(({ path }) => path), diff: written.map(diffOf).join("") };
}

export async function shelve({ store }: Engine, proposal: Proposal): Promise<Draft> {
  const id = randomBytes(4).toString("hex");
  const stored: Stored = { version: 1, ...proposal, createdAt: new Date().toISOString() };
  await store.documents.put(COLLECTION, id, stored as unknown as JsonObject);
  return shown(id, stored);
}

export async function drafts({ store }: Engine): Promise<Draft[]> {
  return (await store.documents.list(COLLECTION))
    .flatMap(([id, stored]) => (stored.version === 1 ? shown(id, stored as unknown as Stored) : []))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

const noDraft = (id: string) =>
  new CadreError("not_found", `There is no draft "${id}". \`cadre learn\` lists them.`);

export async function discard({ store }: Engine, id: string): Promise<void> {
  if (!(await store.documents.delete(COLLECTION, id))) throw noDraft(id);
}

export async function accept({ store, company }: Engine, id: string): Promise<Draft> {
  const stored = (await store.documents.get(COLLECTION, id)) as Stored | undefined;
  if (stored?.version !== 1) throw noDraft(id);
  const { changes, runId } = stored;
  const { dir } = company.setup.settings;
  // A file that is already as the draft has it passes, so that an acceptance cut short can be made again.
  const checkUnchanged = () => {
    const moved = changes.find(({ path, before, after }) => ![before, after].includes(readText(dir, path)));
    if (!moved) return;
    const again = `Draft it again: cadre learn ${runId}`;
    throw new CadreError("conflict", `${moved.path} has changed since the draft was made. ${again}`);
  };
  checkUnchanged();
  await withChanges(company, changes, loadOrganisation);
  checkUnchanged();
  writeChanges(dir, changes);
  await store.documents.delete(COLLECTION, id);
  await company.reload();
  return shown(id, stored);
}
