// The files server's tools, as an agent with a shell has them.
import { isUtf8 } from "node:buffer";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { CadreError, isCadreError, messageOf } from "../../core/errors.js";
import { asText, type JsonObject } from "../../core/json.js";
import { newStore, type Workspace } from "../../core/workspace.js";
import { commandList, permittedWords } from "../../servers/files/commands.js";
import { Fence } from "../../servers/files/fence.js";
import { edited, excerpt, imageKind, MAX_FILE_BYTES, writeText } from "../../servers/files/text.js";
import { sandboxWorks } from "../../servers/sandbox.js";
import { save } from "../save.js";
import type { Offered } from "../source.js";
import { ALSO_KEPT, nameOf } from "./changes.js";
import { quoted, runCommand } from "./command.js";
import { bytesOf, HOME, isInside, type Origin, overlay } from "./layout.js";

type Adapter = (offered: Offered, workspace: Workspace) => Offered;

const failure = (message: string) => new CadreError("tool_failed", message);

/** The files server's own checks throw plain errors, each of which means that nothing was done. */
const certain = (work: Offered["call"]): Offered["call"] => {
  return (args, call) =>
    work(args, call).catch((error) => {
      throw isCadreError(error) || call.signal.aborted ? error : failure(messageOf(error));
    });
};

/** The file of a skill or of the run that a path names, if it names one, with its name in the workspace. */
async function overlaid(
  workspace: Workspace,
  path: string,
): Promise<{ name: string; origin: Origin } | undefined> {
  const { root } = new Fence(workspace.settings.dir);
  const stored = workspace.made.find(({ file }) => file === resolve(workspace.settings.dir, path));
  if (stored) return { name: stored.path, origin: stored.file };
  const place = resolve(root, path.replace(/^~(?=\/)/, HOME));
  const origin = (await overlay(workspace, root)).get(place);
  return origin ? { name: nameOf(root, place), origin } : undefined;
}

const run: Adapter = (offered, workspace) => {
  const { grant, settings } = workspace;
  const allowed = settings.env.FILES_COMMANDS ? commandList(settings.env.FILES_COMMANDS) : undefined;
  // With the network, or with no sandbox, a command can change things that are not the run's.
  const confined = !grant.network && (!workspace.trusted || sandboxWorks());
  const description = [
    allowed
      ? `Runs one plain command that starts with one of: ${allowed.join(", ")}.`
      : "Runs a bash command.",
    "It starts in a copy of the workspace that also holds the skill's files.",
    "The files that it writes are kept as this run's, and the user's own do not change.",
    grant.network ? "" : "There is no network, so nothing can be installed.",
  ];
  const properties = { command: { type: "string", minLength: 1 }, cwd: { type: "string" } };
  return {
    ...offered,
    description: description.join(" ").trim(),
    inputSchema: { type: "object", properties, required: ["command"] },
    hints: confined ? offered.hints : { openWorld: true },
    call(args, { signal }) {
      return runCommand(workspace, { command: commandOf(args, allowed), cwd: args.cwd as string }, signal);
    },
  };
};

function commandOf(args: JsonObject, allowed: string[] | undefined): string {
  try {
    const command = asText(args.command);
    return allowed ? permittedWords(command, allowed).map(quoted).join(" ") : command;
  } catch (error) {
    throw failure(messageOf(error));
  }
}

async function textOf(origin: Origin, path: string): Promise<string> {
  const bytes = await bytesOf(origin);
  if (bytes.length > MAX_FILE_BYTES || !isUtf8(bytes) || bytes.includes(0))
    throw failure(`${path} is too large or is not text. Look into it with files.run.`);
  return bytes.toString();
}

/** Stores a new version of one of the run's own files. */
async function store(workspace: Workspace, path: string, text: string) {
  const file = newStore(workspace)(path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text, { mode: 0o755 });
  return {
    files: [file],
    replaces: workspace.made.filter((each) => each.own && each.path === path).map((each) => each.file),
  };
}

const read: Adapter = (offered, workspace) => ({
  ...offered,
  call: certain(async (args, call) => {
    const path = asText(args.path);
    const found = await overlaid(workspace, path);
    if (!found) return offered.call(args, call);
    const kind = imageKind(path);
    if (!kind) return { ...excerpt(await textOf(found.origin, path), path, args), files: [] };
    const bytes = await bytesOf(found.origin);
    const { file, text } = await save(workspace.runFolder, bytes.toString("base64"), `image/${kind}`);
    return { ...excerpt("", path, {}), text, files: [file] };
  }),
});

const edit: Adapter = (offered, workspace) => ({
  ...offered,
  async call(args, call) {
    const found = await overlaid(workspace, asText(args.path));
    if (!found) return offered.call(args, call);
    const { name: path, origin } = found;
    return certain(async () => {
      const passage = {
        oldText: asText(args.oldText),
        newText: asText(args.newText),
        all: args.all === true,
      };
      const { after, replacements } = edited(await textOf(origin, path), path, passage);
      return {
        output: { path, replacements },
        text: `Edited this run's copy of ${path}.`,
        ...(await store(workspace, path, after)),
      };
    })(args, call);
  },
});

/** `from` takes only a stored path, whose bytes never change, so that what was approved is what is written. */
const write: Adapter = (offered, workspace) => {
  const { settings, made } = workspace;
  const from = {
    type: "string",
    description: 'In place of content: a path that files.run gave after "Files:"',
  };
  const properties = { ...(offered.inputSchema.properties as JsonObject), from };
  const copy = certain(async (args) => {
    const [path, source] = [asText(args.path), asText(args.from)];
    if (args.content !== undefined) throw failure('Give "content" or "from", and not both.');
    const stored = made.find(({ file }) => file === resolve(settings.dir, source));
    const fence = new Fence(settings.dir);
    if (!stored) {
      const meant = made.findLast((each) => each.path === source);
      throw failure(
        meant ? `Give "from" as ${fence.shown(meant.file)}.` : `No command of this run made ${source}.`,
      );
    }
    const place = fence.writable(path);
    const bytes = await readFile(stored.file);
    writeText(place, path, bytes);
    const output = { path: fence.shown(place), bytes: bytes.length };
    return { output, text: `Wrote ${output.path}.`, files: [place] };
  });
  return {
    ...offered,
    inputSchema: { ...offered.inputSchema, properties, required: ["path"] },
    async call(args, call) {
      if (args.from !== undefined) return copy(args, call);
      const path = resolve(settings.dir, asText(args.path));
      const isTheirs = [settings.dir, new Fence(settings.dir).root].some((dir) => isInside(dir, path));
      const isScratch = !isTheirs && ALSO_KEPT.some((place) => path.startsWith(`${place}/`));
      if (!isScratch || typeof args.content !== "string") return offered.call(args, call);
      const output = { path, bytes: Buffer.byteLength(args.content) };
      return { output, text: `Wrote ${path} for this run.`, ...(await store(workspace, path, args.content)) };
    },
  };
};

const ADAPTERS: Record<string, Adapter> = {
  "files.run": run,
  "files.read": read,
  "files.edit": edit,
  "files.write": write,
};

export const inWorkspace: Adapter = (offered, workspace) =>
  Object.hasOwn(ADAPTERS, offered.name) ? (ADAPTERS[offered.name] as Adapter)(offered, workspace) : offered;
