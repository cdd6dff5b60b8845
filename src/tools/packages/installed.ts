import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../../servers/sandbox.js";

/** Each skill has a virtual environment in `python/`, and its npm packages in `node_modules/`. */
export const packageFolder = (dir: string, skill: string): string =>
  join(dir, ".cadre", "packages", encodeURIComponent(skill));

export function sitePackages(folder: string): string[] {
  const lib = join(folder, "python", "lib");
  return existsSync(lib) ? readdirSync(lib).map((version) => join(lib, version, "site-packages")) : [];
}

/** What the sandbox needs so that these skills' packages are found. The first skill's come first. */
export function packagesOf(dir: string, skills: string[]) {
  const folders = skills.map((skill) => packageFolder(dir, skill)).filter(existsSync);
  const inEach = (path: string) => folders.map((folder) => join(folder, path)).filter(existsSync);
  const modules = inEach("node_modules");
  return {
    readOnly: folders,
    bin: [...inEach("python/bin"), ...inEach("node_modules/.bin")],
    // An ES module ignores NODE_PATH, and looks only in the folders above its own.
    moved: Object.fromEntries(modules.slice(0, 1).map((path) => ["/node_modules", path])),
    env: { PYTHONPATH: folders.flatMap(sitePackages).join(":"), NODE_PATH: modules.join(":") },
  } satisfies Sandbox;
}
