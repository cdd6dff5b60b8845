import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Skill } from "../../core/organisation.js";
import { sandboxed, sandboxWorks } from "../../servers/sandbox.js";
import { packageFolder, packagesOf, sitePackages } from "./installed.js";
import { type Needs, npmName, packageOfModule, pipName } from "./needs.js";

// It looks names up and imports none of them.
const LOOK = `import importlib.metadata as m, importlib.util as u, json, re, sys
there = {re.sub(r"[-_.]+", "-", (d.metadata["Name"] or "").lower()) for d in m.distributions()}
packages, modules = json.loads(sys.argv[1])
print(json.dumps([[p for p in packages if p not in there], [n for n in modules if n not in sys.modules and not u.find_spec(n)]]))`;

export interface Absent {
  /** What `cadre install` would fetch. */
  packages: string[];
  /** Imports that nothing declares, each with the flag that names its package. */
  undeclared: { name: string; flag: "--pip" | "--npm" }[];
  programs: string[];
}

const KEPT_MS = 5 * 60_000;
const latest = new Map<string, { state: string; absent: Promise<Absent> }>();

/** The console asks every few seconds, so an answer is kept for a while, or until packages are installed. */
export function absentFor(dir: string, skill: Skill, needs: Needs): Promise<Absent> {
  const folder = packageFolder(dir, skill.name);
  const changed = [...sitePackages(folder), join(folder, "node_modules")].map(
    (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs,
  );
  const state = JSON.stringify([needs, skill.entry, changed, Math.floor(Date.now() / KEPT_MS)]);
  const known = latest.get(folder);
  const absent = known?.state === state ? known.absent : look(dir, skill, needs);
  latest.set(folder, { state, absent });
  return absent;
}

/** Looks from where the skill's commands would: inside the sandbox, if there is one. */
async function look(dir: string, { name: skill, entry }: Skill, needs: Needs): Promise<Absent> {
  const packages = packagesOf(dir, [skill]);
  async function ask(...argv: string[]): Promise<string> {
    const { command, args } = sandboxWorks()
      ? sandboxed(argv, packages)
      : { command: argv[0] ?? "", args: argv.slice(1) };
    const env = { PATH: [...packages.bin, process.env.PATH].join(":"), ...packages.env };
    return (await promisify(execFile)(command, args, { env, cwd: "/" })).stdout;
  }
  const usesPython = needs.pip.length + needs.pythonImports.length > 0;
  const wanted = [...needs.programs, ...(usesPython ? ["python3"] : [])];
  const which = 'for name; do command -v "$name" >/dev/null || echo "$name"; done';
  const programs =
    wanted.length > 0 ? (await ask("sh", "-c", which, "", ...wanted)).split("\n").filter(Boolean) : [];
  // A requirement with a marker may be meant for another system.
  const asked = [needs.pip.filter((one) => !one.includes(";")).map(pipName), needs.pythonImports];
  const [pip = [], modules = []]: string[][] =
    usesPython && !programs.includes("python3")
      ? JSON.parse(await ask("python3", "-c", LOOK, JSON.stringify(asked)))
      : [];
  // A command starts in the organisation's folder, which a script does not see.
  const seen = [packageFolder(dir, skill), ...(entry ? [] : [dir])];
  const lacksNpm = (name: string) => !seen.some((folder) => existsSync(join(folder, "node_modules", name)));
  const npm = needs.npm.map(npmName).filter(lacksNpm);
  // Until the declared packages are there, nobody can tell which imports they bring.
  const strayModules = pip.length > 0 ? [] : modules.filter((name) => !packageOfModule(name));
  const strayPackages = npm.length > 0 ? [] : needs.nodeImports.filter(lacksNpm);
  return {
    packages: [...pip, ...npm],
    undeclared: [
      ...strayModules.map((name) => ({ name, flag: "--pip" as const })),
      ...strayPackages.map((name) => ({ name, flag: "--npm" as const })),
    ],
    programs,
  };
}
