import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf } from "../core/errors.js";
import type { SkillEntry } from "./skills.js";

const MAX_FILES = 512;
const MAX_MB = 16;

/** A skill's bundled files, in base64. A link out of its folder is not followed, since a model can read these. */
export function readBundle(dir: string, { document, folder, bundled }: SkillEntry): Record<string, string> {
  if (!folder) return {};
  const files: [string, string][] = [];
  try {
    const home = realpathSync.native(join(dir, folder));
    let bytes = 0;
    for (const file of bundled) {
      const path = realpathSync.native(join(home, file));
      const stats = statSync(path);
      if (!path.startsWith(home + sep) || !stats.isFile()) {
        document.warn("", `${file} is not a file inside the skill's folder, so it is not bundled.`);
        continue;
      }
      bytes += stats.size;
      if (bundled.length > MAX_FILES || bytes > MAX_MB * 2 ** 20) {
        document.fault("", `A skill may bundle ${MAX_FILES} files and ${MAX_MB} MB. Move the rest to data/.`);
        return {};
      }
      files.push([file, readFileSync(path, "base64")]);
    }
  } catch (error) {
    document.fault("", `A bundled file cannot be read: ${messageOf(error)}`);
  }
  return Object.fromEntries(files);
}
