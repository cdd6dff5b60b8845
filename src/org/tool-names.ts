import { suggest } from "../core/errors.js";
import { matchesTool, type Permissions, toolName } from "../core/permissions.js";
import type { Path } from "../core/references.js";
import type { Document } from "./document.js";

const BUILT_IN = ["user", "memory"];

const CLAUDE_TOOLS = new Map([
  ["Read", "files.read"],
  ["Write", "files.write"],
  ["Edit", "files.edit"],
  ["MultiEdit", "files.edit"],
  ["Glob", "files.list"],
  ["LS", "files.list"],
  ["Grep", "files.search"],
  ["Bash", "files.run"],
  ["WebFetch", "web.fetch"],
  ["AskUserQuestion", "user.ask"],
]);

/** Tools as a list, or in one string with commas or spaces. `Bash(git add:*)` is one tool. */
export function splitTools(written: string | string[] = []): string[] {
  return [written].flat().flatMap((item) => item.match(/[^\s,()]+(\([^()]*\))?/g) ?? []);
}

export const namesBash = (written?: string | string[]): boolean =>
  splitTools(written).some((name) => /^Bash(\(|$)/.test(name));

/** Tells which written names can stand for a tool. It starts no server, so it knows a user's own by server only. */
export class ToolNames {
  private readonly servers: string[];

  constructor(
    servers: string[],
    private readonly idle: ReadonlyMap<string, string>,
    private readonly functions: string[],
    /** The tools of each bundled server that is in use, by their full names. */
    private readonly bundled: ReadonlyMap<string, string[]> = new Map(),
  ) {
    this.servers = [...servers, ...BUILT_IN];
  }

  /** Why no tool can fit `pattern`; undefined if one may. */
  doubt(pattern: string): string | undefined {
    const [fixed = "", ...open] = pattern.split("*");
    const fits = (server: string) =>
      fixed.startsWith(`${server}.`) || (open.length > 0 && server.startsWith(fixed));
    if (this.servers.some(fits) || this.functions.some((name) => matchesTool([pattern], name)))
      return undefined;
    const [server = "", ...tool] = pattern.split(".");
    if (this.idle.has(server)) return this.idle.get(server);
    if (tool.length > 0) {
      const prefixes = this.functions
        .filter((name) => name.includes("."))
        .map((name) => name.split(".")[0] ?? "");
      return `There is no server "${server}". ${suggest(server, [...new Set([...this.servers, ...prefixes])])}`;
    }
    if (this.servers.includes(pattern))
      return `"${pattern}" is a server. For all its tools, write "${pattern}.*".`;
    const hint =
      this.functions.length > 0 ? suggest(pattern, this.functions) : "Write a tool as server.tool.";
    return `There is no tool "${pattern}". ${hint}`;
  }

  /**
   * The patterns that the names at `path` stand for. With `strict`, a `server.tool` of no server is a fault.
   * Any other name may be another client's, or a function that only a program supplies, and gets a warning.
   */
  resolve(document: Document, path: Path, written: string | string[] | undefined, strict: boolean): string[] {
    const resolveOne = (name: string, place: Path): string[] => {
      if (this.functions.includes(name)) return [name];
      const [bare = name, argument] = name.split("(");
      const pattern = CLAUDE_TOOLS.get(bare) ?? toolName(bare);
      const doubt = this.doubt(pattern);
      if (!doubt) {
        const known = this.bundled.get(pattern.split(".")[0] ?? "");
        if (known && ![...known, ...this.functions].some((tool) => matchesTool([pattern], tool)))
          document.warn(place, `There is no tool "${pattern}". ${suggest(pattern, known)}`);
        if (argument)
          document.warn(place, `${name} is read as all of ${pattern}. Narrow it under permissions.`);
        return [pattern];
      }
      if (/^[A-Z][A-Za-z]+$/.test(bare)) {
        document.warn(place, `Cadre has no tool like ${bare}, so it is not offered.`);
        return [];
      }
      const declared = this.idle.has(pattern.split(".")[0] ?? "");
      const surely = strict && !declared && (bare.includes(".") || this.servers.includes(bare));
      document[surely ? "fault" : "warn"](place, doubt);
      return [pattern];
    };
    const items = [written ?? []].flat();
    const patterns = items.flatMap((item, index) =>
      splitTools(item).flatMap((name) => resolveOne(name, [...path, index])),
    );
    return [...new Set(patterns)];
  }

  /** A rule for a tool that is not here does no harm, unless it is a misspelling of one that is. */
  checkRules(document: Document, permissions: Permissions = {}): void {
    for (const [verdict, rules] of Object.entries(permissions)) {
      for (const [index, rule] of rules.entries()) {
        const doubt = this.doubt(toolName(typeof rule === "string" ? rule : rule.tool));
        if (doubt) document.warn(["permissions", verdict, index], `This rule has no effect. ${doubt}`);
      }
    }
  }
}
