import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/**
 * Loads a LangChain package for a getter or a method that cannot wait, so that opening an organisation loads
 * none. The path is that of the ES module, which is the copy that the host has.
 */
export function loadNow<Library>(name: string): Library {
  return createRequire(import.meta.url)(fileURLToPath(import.meta.resolve(name)));
}
