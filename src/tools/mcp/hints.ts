import { isObject } from "../../core/json.js";
import type { Hints } from "../source.js";

/** Reads MCP tool annotations. A tool that calls itself destructive says that it writes. */
export function hintsOf(annotations: unknown): Hints {
  const hint = (name: string) => {
    const value = isObject(annotations) ? annotations[`${name}Hint`] : undefined;
    return typeof value === "boolean" ? value : undefined;
  };
  return {
    readOnly: hint("readOnly") ?? (hint("destructive") ? false : undefined),
    idempotent: hint("idempotent"),
    openWorld: hint("openWorld"),
  };
}
