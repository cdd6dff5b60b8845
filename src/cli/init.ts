import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CadreError, messageOf } from "../core/errors.js";
import { packageFile } from "../servers/package.js";

const IGNORED = [
  ".env",
  ".cadre/",
  "/reports/",
  "/outbox/",
  "/attachments/",
  "__pycache__/",
  "node_modules/",
];

function filesIn(folder: string): string[] {
  return readdirSync(packageFile(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.endsWith("__pycache__"))
    .map((entry) => relative(packageFile(), join(entry.parentPath, entry.name)));
}

const starterFiles = () => [
  ...["agents", "skills", "data"].flatMap(filesIn),
  ...filesIn("graphs").filter((file) => file.endsWith(".yaml")),
  "cadre.yaml",
  ".env.example",
];

/** Copies the starter company into `dir`. A file that is there already is kept as it is. */
export function copyStarter(dir: string): { created: string[]; kept: string[] } {
  const files = [...starterFiles(), ".gitignore"].sort();
  const kept = files.filter((file) => existsSync(join(dir, file)));
  const created = files.filter((file) => !kept.includes(file));
  try {
    for (const file of created) {
      const target = join(dir, file);
      mkdirSync(dirname(target), { recursive: true });
      // npm leaves a .gitignore out of a package, so there is none to copy.
      if (file === ".gitignore") writeFileSync(target, `${IGNORED.join("\n")}\n`, { flag: "wx" });
      else copyFileSync(packageFile(file), target, constants.COPYFILE_EXCL);
    }
  } catch (cause) {
    const message = `Cannot write to ${dir} (${messageOf(cause)}). Name a folder that you can write to.`;
    throw new CadreError("invalid_call", message, { cause });
  }
  return { created, kept };
}
