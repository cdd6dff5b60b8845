import { dataIn } from "../core/data.js";
import type { Json } from "../core/json.js";
import { citedIn, expand, type Scope } from "../core/references.js";
import type { ContextWith } from "../journal/context.js";
import type { Result } from "../journal/results.js";

/**
 * Fills in what a model wrote and stores it. Words around a handle become text, and the lists and objects that
 * they cite are kept beside that text, so that a later step can still use them as data.
 */
export function keepReport(
  { run: { results } }: ContextWith<"results">,
  written: Json,
  scope: Scope,
): Result {
  const output = expand(written, scope, "model", results);
  const parts =
    typeof written === "string" && typeof output === "string" ? citedIn(written, scope, results) : [];
  const cited = parts
    .filter((part) => part !== output)
    .map((part) => dataIn(part, results))
    .filter((part) => typeof part === "object" && part !== null);
  return results.keep(output, undefined, cited.length > 0 ? cited : undefined);
}
