import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

/**
 * Makes the organisation's `.cadre/`, and gives its path. It holds the user's data and the key to their logins, so it
 * is private and keeps itself out of git. Call this before you make anything in it.
 */
export function stateFolder(dir: string): string {
  const folder = resolve(dir, ".cadre");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const ignore = join(folder, ".gitignore");
  if (!existsSync(ignore)) writeFileSync(ignore, "*\n");
  return folder;
}
