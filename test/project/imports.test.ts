import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { importOptional, installCommand } from "../../src/servers/optional-packages.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const optional = Object.keys(manifest.peerDependenciesMeta);

/** Each package that the built code imports, with one file that does. The console is a bundle. */
function imported(): Map<string, string> {
  const files = (readdirSync(join(ROOT, "src"), { recursive: true }) as string[])
    .filter((file) => /(?<!\.d)\.ts$/.test(file) && !file.startsWith("console"))
    .map((file) => file.replace(/\.ts$/, ".js"));
  const pattern = /(?:^import |^(?:import|export|\}).* from |\bimport\(\s*)"((?:@[\w.-]+\/)?\w[\w.-]*)["/]/gm;
  return new Map(
    files.flatMap((file) =>
      [...readFileSync(join(ROOT, "dist", file), "utf8").matchAll(pattern)].map(([, name]) => [name, file]),
    ),
  );
}

test("the built code imports only what installing the tarball brings", () => {
  const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
    (name) => !optional.includes(name),
  );
  const packages = imported();
  expect([...packages.keys()]).toEqual(expect.arrayContaining(["zod", "esbuild", "@langchain/langgraph"]));
  expect([...packages].filter(([name]) => !installed.includes(name))).toEqual([]);
});

test("no package in the lock file needs its install script", () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const scripted = Object.keys(packages)
    .filter((path) => packages[path].hasInstallScript)
    .map((path) => path.split("node_modules/").at(-1));
  // A package is listed there once it is known to work without its script.
  expect(scripted.filter((name) => manifest.allowScripts[name] !== false)).toEqual([]);
});

test.each(optional)(
  "%s is found in the cache, and the command to put it there is given",
  async (name: any) => {
    const cache = mkdtempSync(join(tmpdir(), "cadre-cache-"));
    vi.stubEnv("XDG_CACHE_HOME", cache);
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(cache, { recursive: true });
    });
    const command = installCommand(name);
    expect(command).toContain(` ${name}@${manifest.peerDependencies[name].replace("^", "")}`);
    await expect(importOptional(name, "This")).rejects.toThrow(
      `This needs the package ${name}, which is not installed. Install it with: ${command}`,
    );

    const folder = join(/--prefix "(.+?)"/.exec(command)[1], "node_modules", name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "index.js"), "exports.found = true;");
    expect(await importOptional(name, "This")).toMatchObject({ found: true });
  },
);
