// Cadre's own files. They are found through the package's name, since a module's own path changes when it is bundled.
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const MANIFEST = require.resolve("cadre-agents/package.json");

export const VERSION: string = require(MANIFEST).version;

/** The absolute path of a file, from its path in the package. */
export const packageFile = (...path: string[]): string => join(MANIFEST, "..", ...path);
