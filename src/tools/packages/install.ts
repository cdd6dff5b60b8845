import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { CadreError } from "../../core/errors.js";
import type { Settings } from "../../core/settings.js";
import { proxyVariables } from "../../servers/remote/proxy.js";
import { stateFolder } from "../../servers/state-folder.js";
import { Child } from "../child.js";
import { packageFolder } from "./installed.js";
import { isNpmRequirement, isPipRequirement } from "./needs.js";

export interface Packages {
  pip: string[];
  npm: string[];
}

/**
 * Installs packages for one skill, with the user's own settings for pip and npm. It takes only wheels and runs no
 * install script, so no package's code runs until a command imports it in the sandbox.
 */
export async function installPackages(
  settings: Pick<Settings, "dir" | "env">,
  skill: string,
  { pip, npm }: Packages,
): Promise<void> {
  const odd = [
    ...pip.filter((one) => !isPipRequirement(one)),
    ...npm.filter((one) => !isNpmRequirement(one)),
  ];
  if (odd.length > 0)
    throw new CadreError("invalid_call", `"${odd[0]}" is not a package's name with an optional version.`);
  const folder = packageFolder(settings.dir, skill);
  const env = { ...process.env, ...proxyVariables(settings.env) };
  async function run(what: string, command: string, ...args: string[]): Promise<void> {
    stateFolder(settings.dir);
    await mkdir(folder, { recursive: true });
    const child = new Child(command, args, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
    const ended = await child.ended;
    if (child.process.exitCode === 0) return;
    throw new CadreError("script_failed", `${what}, for the skill ${skill}: ${ended}.${child.lastWords}`);
  }
  if (pip.length > 0) {
    const python = join(folder, "python", "bin", "python3");
    const unmade = "python3 could not make a virtual environment (on Debian it needs python3-venv)";
    if (!existsSync(join(folder, "python", "bin", "pip")) || !existsSync(python))
      await run(unmade, "python3", "-m", "venv", "--clear", "python");
    const flags = ["--only-binary", ":all:", "--no-input", "--disable-pip-version-check"];
    await run(`pip could not install ${pip.join(", ")}`, python, "-m", "pip", "install", ...flags, ...pip);
  }
  if (npm.length > 0) {
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    await run(`npm could not install ${npm.join(", ")}`, "npm", "install", ...flags, ...npm);
  }
}
