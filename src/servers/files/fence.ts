import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Never read, listed or shown to a command, at any depth. */
const PRIVATE = /^(\.env.*|\.(cadre|git|git-credentials|ssh|aws|npmrc|netrc))$/;
/** The organisation's own definition, at the top of the workspace. */
const ORGANISATION = /^(agents|skills|graphs|cadre\.ya?ml)$/;
/** What programs take instructions, settings or code from, at any depth. Most of it starts with a dot. */
const SETTINGS =
  /^(\..*|node_modules|(agents?|claude|gemini|qwen|skill)(\.(local|override))?\.md|(mcp(_config|_settings)?|opencode|langgraph|claude_desktop_config)\.jsonc?)$/;

/** macOS and Windows take several spellings for one name. */
export const folded = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[. ]*(:.*)?$/, "");

export const isPrivate = (name: string): boolean => PRIVATE.test(folded(name));

export interface Entry {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  absolute: string;
  kind: "file" | "folder" | "link" | "private";
}

/** Decides which paths may be used. It notes where protected links lead when made, so make one per call. */
export class Fence {
  readonly root: string;
  readonly #dir: string;
  readonly #secrets: string[];

  constructor(dir: string) {
    this.#dir = resolve(dir);
    this.root = realpathSync.native(dir);
    this.#secrets = this.#top(PRIVATE).filter(existsSync).map(real);
  }

  /** The real place of a path, which need not exist yet. */
  readable(path: string): string {
    const asked = resolve(this.#dir, path);
    const place = real(asked);
    if (!inside(this.root, place)) throw new Error(`${path} is outside the workspace.`);
    if (this.#names(asked, place).some((name) => PRIVATE.test(name)) || this.#isSecret(place)) {
      throw new Error(`${path} is private: secrets, .git and .cadre are closed to agents.`);
    }
    return place;
  }

  writable(path: string): string {
    const place = this.readable(path);
    const [top = ""] = this.#names(place);
    const definitions = [...this.#top(ORGANISATION).flatMap(withLinks), ...this.#top(SETTINGS)];
    if (
      ORGANISATION.test(top) ||
      this.#names(resolve(this.#dir, path), place).some((name) => SETTINGS.test(name)) ||
      definitions.some((definition) => existsSync(definition) && inside(real(definition), place))
    ) {
      throw new Error(
        `${path} is read-only: agents may not change agents, skills, graphs, settings or hidden files. Ask a person to make this change.`,
      );
    }
    return place;
  }

  shown(place: string): string {
    return relative(this.root, place).split(sep).join("/") || ".";
  }

  /** Everything under a folder, in order. Links are not followed, and private folders are not entered. */
  *walk(folder: string, enter: (name: string) => boolean): Generator<Entry> {
    for (const entry of entriesOf(folder)) {
      const absolute = join(folder, entry.name);
      const plain = entry.isDirectory()
        ? "folder"
        : entry.isFile()
          ? "file"
          : entry.isSymbolicLink() && "link";
      // Sockets and pipes count as private, since they lead out of the sandbox.
      const kind = !plain || isPrivate(entry.name) || this.#secrets.includes(absolute) ? "private" : plain;
      yield { path: this.shown(absolute), absolute, kind };
      if (kind === "folder" && enter(entry.name)) yield* this.walk(absolute, enter);
    }
  }

  #isSecret(place: string): boolean {
    return this.#secrets.some((secret) => inside(secret, place));
  }

  #top(pattern: RegExp): string[] {
    return readdirSync(this.root)
      .filter((name) => pattern.test(folded(name)))
      .map((name) => join(this.root, name));
  }

  /** The names on the way to each path from the workspace. */
  #names(...paths: string[]): string[] {
    return paths.flatMap((path) =>
      relative(inside(this.root, path) ? this.root : this.#dir, path)
        .split(sep)
        .map(folded),
    );
  }
}

function inside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Follows links through the part of a path that exists. */
export function real(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path);
  const place = join(real(dirname(path)), basename(path));
  if (isLink(place)) throw new Error(`${basename(path)} is a link that leads nowhere.`);
  return place;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

/** A skill may be a link to a folder elsewhere in the workspace. */
function withLinks(path: string): string[] {
  const below = entriesOf(path).filter((entry) => entry.isDirectory() || entry.isSymbolicLink());
  return [
    path,
    ...below.flatMap((entry) => (entry.isDirectory() ? withLinks : Array.of<string>)(join(path, entry.name))),
  ];
}

/** Nothing, for a file or a folder that cannot be opened. */
function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}
