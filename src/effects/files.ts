/*
 * A call names a file by its path, and what is at that path can change while a run waits. So a call is bound to
 * versions: those that a person approved, or else those that the run wrote. The bundled mail server is handed the
 * versions' copies. Any other tool reads the path itself, so a person is asked if the file there is another one.
 */
import { resolve, sep } from "node:path";
import { CadreError } from "../core/errors.js";
import { fieldsIn, isAttachment, kindOf } from "../core/fields.js";
import { type JsonObject, mapStrings } from "../core/json.js";
import type { BoundFile } from "../core/run.js";
import type { Tool } from "../core/tool.js";
import { flag, type StepContext } from "../journal/context.js";
import { keepFiles } from "../journal/files.js";
import { type KeptFile, keys } from "../journal/kinds.js";
import { openCopy, portablePath, runFolder, versionOf, wasWrittenByRun } from "../journal/versions.js";

const LONGEST_PATH = 4096;
const CHANGES_FILE =
  /(^|[._-])(write|edit|append|add|save|create|update|set|insert|replace|patch|format|move|rename|delete|remove|export)(?!.*(attach|upload))/i;

/** The files that a call names: those that it hands to its tool, and those that the tool is to change. */
function pathsIn(tool: Tool, args: JsonObject): { handed: string[]; changed: string[] } {
  const [handed, changed] = [new Set<string>(), new Set<string>()];
  const changes = !tool.readOnly && CHANGES_FILE.test(tool.name.slice(tool.name.indexOf(".") + 1));
  for (const { path, value } of fieldsIn(args)) {
    if (typeof value !== "string" || !value || value.length > LONGEST_PATH || kindOf(path) !== "file")
      continue;
    (changes && !isAttachment(path) ? changed : handed).add(value);
  }
  return { handed: [...handed], changed: [...changed] };
}

const isBundled = ({ run }: StepContext, { name }: Tool, server: string) =>
  name.startsWith(`${server}.`) && run.settings.servers[server]?.bundled === true;

const takesCopies = (ctx: StepContext, tool: Tool) => isBundled(ctx, tool, "mail");

const turns = new Map<string, Promise<unknown>>();

/** The runs of a process take turns at a file, so that none takes another's write for its own. */
async function inTurn<T>(file: string, work: () => Promise<T>): Promise<T> {
  const turn = (turns.get(file) ?? Promise.resolve()).then(work);
  const ended = turn.catch(() => {});
  turns.set(file, ended);
  return turn.finally(() => turns.get(file) === ended && turns.delete(file));
}

/** The version that this work wrote last. Items of a forEach that write to one path each have their own. */
function ownVersion({ run, scope }: StepContext, path: string): KeptFile | undefined {
  const latest = run.records.get(keys.file(path));
  for (let end = latest ? scope.lastIndexOf("]") : -1; end > 0; end = scope.lastIndexOf("]", end - 1)) {
    const versions = run.records.callsUnder(scope.slice(0, end + 1)).flatMap(({ kept = [] }) => kept);
    const own = versions.filter((each) => each.path === path).sort((a, b) => a.modifiedAt - b.modifiedAt);
    if (own.length > 0) return own.at(-1);
  }
  return latest;
}

const bound = (path: string, { id, bytes = 0, copy }: KeptFile): BoundFile => ({
  path,
  bytes,
  id,
  ...(copy && { copy }),
});

export interface Binding {
  /** Undefined if the call names no file. A path that leads to none has no entry. */
  files?: BoundFile[];
  /** Why a person must look at the files first. */
  doubt?: string;
}

/** The versions that a call would use now. `keep` makes sure of their copies, for a person to approve. */
export async function bindFiles(
  ctx: StepContext,
  tool: Tool,
  args: JsonObject,
  keep = false,
): Promise<Binding> {
  const { run } = ctx;
  const { dir } = run.settings;
  const { handed } = pathsIn(tool, args);
  if (handed.length === 0) return {};
  const files: BoundFile[] = [];
  let doubt: string | undefined;
  for (const written of handed) {
    const path = portablePath(dir, written);
    const own = ownVersion(ctx, path);
    if (!own && (!keep || tool.readOnly)) continue;
    const [now, byRun] = await inTurn(resolve(dir, path), async () => {
      const version = await versionOf(run, path, { keep });
      return [version, version && (await wasWrittenByRun(dir, path, version.id))] as const;
    });
    const differs = own && now && own.id !== now.id && !now.id.startsWith("unread");
    if (tool.readOnly) {
      if (differs && byRun) flag(ctx, `${tool.name} read ${written} after other work had written over it.`);
      continue;
    }
    const usesOwn = own && takesCopies(ctx, tool) && (!differs || byRun) && !now?.id.startsWith("unread");
    if (usesOwn && (await openCopy(run.store, run.id, dir, own))) files.push(bound(written, own));
    else if (now) {
      files.push(bound(written, now));
      if (differs) doubt ??= `${written} has changed since this run wrote it.`;
    }
  }
  return { files: tool.readOnly ? undefined : files, doubt };
}

/** The first of the files that the tool would not get as they were bound. */
async function firstChanged(ctx: StepContext, tool: Tool, files: BoundFile[]): Promise<string | undefined> {
  const { run } = ctx;
  const { dir } = run.settings;
  for (const file of files) {
    if (takesCopies(ctx, tool) && (await openCopy(run.store, run.id, dir, file))) continue;
    if ((await versionOf(run, portablePath(dir, file.path)))?.id !== file.id) return file.path;
  }
  return undefined;
}

/**
 * A script makes its files anew at each restart, perhaps with a new time in them, so asking again would never end.
 * A tool that can read the run's folder can read the approved copy beside it. Gives that copy for each such path.
 */
async function remade(ctx: StepContext, tool: Tool, files: BoundFile[]): Promise<Map<string, string>> {
  const { store, id, settings } = ctx.run;
  const copies = new Map<string, string>();
  for (const file of files) {
    if (!resolve(settings.dir, file.path).startsWith(runFolder(settings.dir, id) + sep)) continue;
    const copy = (await firstChanged(ctx, tool, [file])) && (await openCopy(store, id, settings.dir, file));
    if (copy) copies.set(file.path, copy);
  }
  return copies;
}

/** The files of an approved call. One that its approver added by an edit is taken as it is now. */
export async function approvedFiles(
  ctx: StepContext,
  tool: Tool,
  args: JsonObject,
  shown: { args?: JsonObject; files?: BoundFile[] },
): Promise<Binding & { args: JsonObject }> {
  const { handed } = pathsIn(tool, args);
  const seen = (shown.files ?? []).filter(({ path }) => handed.includes(path));
  const isNew = (path: string) => !seen.some((file) => file.path === path);
  const { files = [] } = handed.some(isNew) ? await bindFiles(ctx, tool, args, true) : {};
  const added = files.filter(({ path }) => isNew(path));
  // The first release bound no files, so what it asked about is taken as it is now too.
  const named = shown.files ? pathsIn(tool, shown.args ?? {}).handed : [];
  const moved = await remade(ctx, tool, seen);
  const kept = seen.map((file) => ({ ...file, path: moved.get(file.path) ?? file.path }));
  const changed =
    added.find(({ path }) => named.includes(path))?.path ?? (await firstChanged(ctx, tool, kept));
  return {
    args: mapStrings(args, (text) => moved.get(text) ?? text) as JsonObject,
    files: [...kept, ...added],
    doubt: changed && `${changed} has changed since this call was approved.`,
  };
}

/** Looks once more, just before the call. Returns the copies that the tool is to read, by the paths in its arguments. */
export async function copiesFor(ctx: StepContext, tool: Tool, files: BoundFile[] = []) {
  const changed = await firstChanged(ctx, tool, files);
  if (changed)
    throw new CadreError("tool_failed", `${tool.name} was not called, since ${changed} has just changed.`, {
      transient: true,
    });
  const copies = files.flatMap(({ path, copy }) =>
    copy ? [[path, resolve(ctx.run.settings.dir, copy)]] : [],
  );
  return takesCopies(ctx, tool) && copies.length > 0 ? Object.fromEntries(copies) : undefined;
}

/** Makes a call, and keeps what it wrote: the files that it reports, and any of the run's own that it changed. */
export function keepingFiles<T extends { files: string[] }>(
  ctx: StepContext,
  tool: Tool,
  args: JsonObject,
  call: () => Promise<T>,
): Promise<{ returned: T; files: string[]; kept?: KeptFile[] }> {
  const { run } = ctx;
  const changed = pathsIn(tool, args).changed.map((path) => portablePath(run.settings.dir, path));
  async function work() {
    const returned = await call();
    const files = await keepFiles(run, returned.files);
    const unreported = changed.filter((path) => !files.includes(path) && run.records.get(keys.file(path)));
    const paths = [...files, ...(await keepFiles(run, unreported))];
    const kept = paths.flatMap((path) => run.records.get(keys.file(path)) ?? []);
    return { returned, files, ...(ctx.scope.includes("]") && kept.length > 0 && { kept }) };
  }
  const [target] = changed;
  return target && isBundled(ctx, tool, "files") ? inTurn(resolve(run.settings.dir, target), work) : work();
}

const MOST_SHOWN = 20;

/** The files that come with a question, as they are now, so that its approvers all see the same. */
export async function filesToShow({ run }: StepContext, files: string[]): Promise<BoundFile[]> {
  const shown: BoundFile[] = [];
  for (const path of files.slice(0, MOST_SHOWN).map((file) => portablePath(run.settings.dir, file))) {
    const version = await versionOf(run, path, { keep: true });
    if (version) shown.push(bound(path, version));
  }
  return shown;
}
