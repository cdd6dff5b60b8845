import { copyFile, mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join, posix, resolve, sep } from "node:path";
import { CadreError } from "../../core/errors.js";
import type { Skill } from "../../core/organisation.js";
import { packageFile } from "../../servers/package.js";

/** Lays a skill's files in `root`/skill, ready to run, and gives the command line that runs its entry. */
export async function layOut(skill: Skill, entry: string, root: string): Promise<string[]> {
  const python = entry.endsWith(".py");
  const shim = python ? "shim.py" : "shim.mjs";
  await copyFile(packageFile("src/tools/scripts", shim), join(root, shim));
  await writeFile(join(root, "package.json"), '{"type":"module"}');
  const folder = join(root, "skill");
  for (const [name, base64] of Object.entries(skill.files)) {
    const path = resolve(folder, name);
    if (!path.startsWith(folder + sep)) {
      throw new CadreError("invalid_files", `The file ${name} lies outside the skill "${skill.name}".`);
    }
    await mkdir(dirname(path), { recursive: true });
    if (python || !/(?<!\.d)\.m?ts$/.test(name) || !beside(entry, name)) {
      await writeFile(path, Buffer.from(base64, "base64"), { mode: 0o555 });
      continue;
    }
    // Node follows a link before it looks at the extension, so each way to spell the import finds the code.
    await writeFile(`${path}.mjs`, await compile(skill, name), { mode: 0o444 });
    const spellings = [name, name.replace(/ts$/, "js"), name.replace(/\.m?ts$/, "")];
    const taken = (other: string) =>
      Object.keys(skill.files).some((file) => `${file}/`.startsWith(`${other}/`));
    for (const other of spellings.filter((spelling) => spelling === name || !taken(spelling))) {
      await symlink(`${path}.mjs`, join(folder, other));
    }
  }
  const runtime = python ? ["python3", "-I", "-B", "-X", "utf8"] : [process.execPath, "--enable-source-maps"];
  return [...runtime, join(root, shim), join(folder, entry)];
}

/** Throws the first syntax error in the entry's JavaScript: Node reports one without its place. */
export async function checkSyntax(skill: Skill, entry: string): Promise<void> {
  for (const name of Object.keys(skill.files)) {
    if (/\.m?js$/.test(name) && beside(entry, name)) await compile(skill, name);
  }
}

export function scriptFault(skill: Skill, place: string, message: string): CadreError {
  return new CadreError("script_failed", `The script of "${skill.name}" failed at ${place}: ${message}`);
}

/** Code elsewhere in a skill may be a template or an example, and is left as it is. */
const beside = (entry: string, name: string) => !posix.relative(posix.dirname(entry), name).startsWith("..");

async function compile(skill: Skill, name: string): Promise<string> {
  const { transform } = await import("esbuild");
  try {
    const { code } = await transform(Buffer.from(skill.files[name] ?? "", "base64"), {
      loader: name.endsWith("ts") ? "ts" : "js",
      target: `node${process.versions.node}`,
      sourcefile: posix.basename(name),
      sourcemap: "inline",
    });
    return code;
  } catch (error) {
    const [first] = (error as Partial<import("esbuild").TransformFailure>).errors ?? [];
    throw first ? scriptFault(skill, `${name}:${first.location?.line ?? 1}`, first.text) : error;
  }
}
