import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { platform, arch } = process;

/** Macs with Apple's chips use their GPU, whose binaries are small. Every other machine gets the CPU's. */
const LLAMA_BUILD =
  platform === "darwin"
    ? `mac-${arch === "arm64" ? "arm64-metal" : arch}`
    : `${platform === "win32" ? "win" : platform}-${arch === "arm" ? "armv7l" : arch}`;

/** The packages that are too large for the default install, with the arguments that npm needs for each. */
const PACKAGES = {
  // Its optional dependencies hold 700 MB of GPU binaries, so the one build that is needed is named instead.
  "node-llama-cpp": ["--omit=optional", "node-llama-cpp@3.21.1", `@node-llama-cpp/${LLAMA_BUILD}@3.21.1`],
  "@huggingface/transformers": ["@huggingface/transformers@4.3.2"],
};

export type OptionalPackage = keyof typeof PACKAGES;

/** Each has a folder in the user's cache, so that installing it changes no project, and `npm ci` leaves it. */
function folderOf(name: OptionalPackage): string {
  const cache = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".cache");
  return join(cache, "cadre", "packages", name);
}

/** The shell command that installs the package. The install scripts that it skips only fetch GPU libraries. */
export function installCommand(name: OptionalPackage): string {
  return `npm install --prefix "${folderOf(name)}" --ignore-scripts ${PACKAGES[name].join(" ")}`;
}

/**
 * Imports the package from beside Cadre, or else from where `installCommand` put it. If it does not load, the
 * error's message begins with `wantedBy` and ends with that command.
 */
export async function importOptional<Module>(name: OptionalPackage, wantedBy: string): Promise<Module> {
  try {
    const paths = [import.meta.dirname, folderOf(name)];
    return await import(pathToFileURL(createRequire(import.meta.url).resolve(name, { paths })).href);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const state = code === "MODULE_NOT_FOUND" ? "is not installed" : `did not load (${message})`;
    const advice = `Install it with: ${installCommand(name)}`;
    throw new Error(`${wantedBy} needs the package ${name}, which ${state}. ${advice}`, { cause });
  }
}
