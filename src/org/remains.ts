import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CadreError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { DEFAULT_DATABASE, isShared, type Settings } from "../core/settings.js";
import type { Documents } from "./document.js";
import type { Loaded } from "./load.js";
import { findSecrets } from "./secrets.js";
import { parseYaml } from "./syntax.js";
import { expandVariables } from "./variables.js";

/** The `database` line of a cadre.yaml, read by itself. Null if the file has such a setting and it cannot be read. */
function databaseIn(documents: Documents, file: string, { env }: Omit<Settings, "secrets">) {
  const document = documents.open(file, false);
  const text = documents.text(document);
  if (text === undefined) return null;
  const [line] = /^database *:.*/m.exec(text) ?? [];
  if (!line) return /^[^#\n]*\bdatabase["']? *:/m.test(text) ? null : undefined;
  const written = parseYaml(document, line);
  if (!isObject(written) || typeof written.database !== "string") return null;
  const { value, missing } = expandVariables(written.database, env);
  return missing.length > 0 ? null : value;
}

/**
 * What can be trusted of files that have faults: where the store is, and so enough to look at runs and to stop them.
 * It has no agent, and denies every tool. Throws the fault if there is no store to be found.
 */
export function remainsOf(
  fault: CadreError,
  documents: Documents,
  configFile: string | undefined,
  read: Omit<Settings, "secrets">,
): Loaded {
  const database = read.database ?? (configFile && databaseIn(documents, configFile, read));
  if (database === null) {
    const advice = "To look at runs or stop them meanwhile, name the store in CADRE_DATABASE_URL.";
    throw new CadreError("invalid_files", `${fault.message}\n${advice}`);
  }
  if (!isShared(database) && !existsSync(resolve(read.dir, database?.trim() || DEFAULT_DATABASE)))
    throw fault;
  const secrets = findSecrets({ ...read, database }, []);
  return {
    organisation: { director: "", agents: {}, skills: {}, graphs: {} },
    settings: { ...read, database, secrets, servers: {}, permissions: { deny: ["*"] }, notify: undefined },
    warnings: [],
    hosted: {},
    fault,
  };
}
