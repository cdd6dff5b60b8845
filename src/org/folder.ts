import { existsSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.js";
import { hashText } from "../core/json.js";

/** In each list, the earlier place wins when two hold the same name. */
const PLACES = {
  agents: ["agents", ".claude/agents"],
  skills: ["skills", ".agents/skills", ".claude/skills"],
  graphs: ["graphs"],
  config: ["cadre.yaml", "cadre.yml"],
  env: [".env"],
  servers: [
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".gemini/settings.json",
    "claude_desktop_config.json",
    "cline_mcp_settings.json",
  ],
};

const MAX_ENTRIES = 20_000;
const MAX_DEPTH = 12;
const SKIPPED = new Set([".git", "node_modules", "__pycache__", "__MACOSX", ".venv", "venv", ".cadre"]);

/** Paths from the folder, with `/`. */
export type Listing = Record<keyof typeof PLACES, string[]> & { unreadable: [path: string, cause: string][] };

/** Whether a file lies where another tool keeps its own. */
export const isForeign = (file: string): boolean => /^\.(claude|agents)\//.test(file);

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function filesUnder(dir: string, root: string, unreadable: Listing["unreadable"]): string[] {
  const files: string[] = [];
  let room = MAX_ENTRIES;
  const walk = (folder: string, above: string[]) => {
    try {
      const real = realpathSync.native(join(dir, folder));
      if (above.includes(real)) return;
      if (above.length > MAX_DEPTH) throw new Error(`it lies more than ${MAX_DEPTH} folders deep`);
      const entries = readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      for (const entry of entries) {
        if (SKIPPED.has(entry.name) || --room < 0) continue;
        const path = `${folder}/${entry.name}`;
        const kind = entry.isSymbolicLink() ? statsOf(join(dir, path)) : entry;
        if (kind?.isDirectory()) walk(path, [...above, real]);
        // Hidden files are editors' locks and copies, or a skill's own secrets.
        else if (entry.name.startsWith(".")) continue;
        else if (kind) files.push(path);
        else unreadable.push([path, "it is a link to nothing"]);
      }
    } catch (error) {
      unreadable.push([folder, messageOf(error)]);
    }
  };
  walk(root, []);
  if (room < 0) unreadable.push([root, `only its first ${MAX_ENTRIES} files and folders are looked at`]);
  return files;
}

/** The files that may belong to the organisation in `dir`; none without a `dir`. */
export function listFolder(dir: string | undefined): Listing {
  const unreadable: Listing["unreadable"] = [];
  const present = (places: string[]) => places.filter((place) => dir && existsSync(join(dir, place)));
  const under = (roots: string[]) =>
    present(roots).flatMap((root) => filesUnder(dir ?? "", root, unreadable));
  return {
    agents: under(PLACES.agents),
    skills: under(PLACES.skills),
    graphs: under(PLACES.graphs).filter((file) => /\.ya?ml$/i.test(file)),
    config: present(PLACES.config),
    // A Python environment is often a folder named .env.
    env: present(PLACES.env).filter((file) => !statsOf(join(dir ?? "", file))?.isDirectory()),
    servers: present(PLACES.servers),
    unreadable,
  };
}

/** Changes when one of the organisation's files is added, removed or edited. Reads none of them. */
export function fingerprint(dir: string): string {
  const { unreadable: _, ...found } = listFolder(dir);
  const marks = Object.values(found)
    .flat()
    .map((file) => {
      const stats = statsOf(join(dir, file));
      return [file, stats?.size, stats?.mtimeMs, stats?.ctimeMs];
    });
  return hashText(JSON.stringify(marks));
}
