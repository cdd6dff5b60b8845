// The checks that keep a step from leaving work out in silence.
import { cutShort, hasMore, holdersOf, isCutShort } from "../../core/data.js";
import { CadreError } from "../../core/errors.js";
import { asText, isObject } from "../../core/json.js";
import { pathsIn } from "../../core/references.js";
import { flag } from "../../journal/context.js";
import { type Bindings, scopeOf, type UnitContext } from "../brief.js";
import { fill } from "./work.js";

/**
 * `steps.find.output.rows` leaves behind the field which says that the rows are not all there. A list that its tool
 * cut short is refused. One page of a longer list may be all that was wanted, and is warned of.
 */
export function checkWhole(ctx: UnitContext, reference: string, bindings: Bindings, rows: number): void {
  if (/\|\s*slice\b/.test(reference)) return;
  const holders = pathsIn(reference, "person").flatMap((path) =>
    holdersOf(path, scopeOf(ctx, bindings), ctx.run.results),
  );
  if (holders.some(isCutShort)) throw cutShort(rows);
  if (holders.filter(isObject).some(hasMore))
    flag(ctx, `${ctx.step} went through ${rows} items, and the tool that listed them has more.`);
}

/**
 * A step's `once` key. It is refused if all that should tell one piece of work from another is empty, since all such
 * work would share one key. `gap` names a part that is empty while others are not.
 */
export function onceKey(
  ctx: UnitContext,
  written: string,
  bindings: Bindings,
): { key: string; gap?: string } {
  const key = asText(fill(ctx, written, bindings));
  // Under a tag, a reference cannot be read by itself.
  const parts = written.includes("{%") ? [] : (written.match(/\$\{\{.*?\}\}/gs) ?? []);
  const reading = (roots: string[]) =>
    parts.filter((part) =>
      pathsIn(part, bindings.author ?? "person").some(([root]) => roots.includes(`${root}`)),
    );
  const ofItem = reading(["item"]);
  const telling = ofItem.length > 0 ? ofItem : reading(["inputs", "steps"]);
  const empty = telling.filter((part) => asText(fill(ctx, part, bindings)).trim() === "");
  const [gap] = empty;
  if (gap !== undefined && empty.length === telling.length) {
    throw new CadreError(
      "bad_reference",
      `${gap} is empty, so the \`once\` key "${key}" would stand for all such work. Use a value that is always there, or leave these out with \`if\`.`,
    );
  }
  return { key, gap };
}
