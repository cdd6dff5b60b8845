import { type Json, type JsonObject, mapStrings } from "../../core/json.js";
import {
  asReference,
  expand,
  expressionAuthor,
  handleOf,
  type Path,
  pathsIn,
} from "../../core/references.js";
import type { Results } from "../../journal/results.js";
import { escaped, expression, ONLY, pathInto, pathToRows, piecesOf, reference } from "../wording.js";

/** The message says what a planner did that written steps cannot repeat. */
export class MustPlan extends Error {}

/** A value that a planner could refer to, and how a written step reaches the same. */
export interface Handle {
  value: Json;
  /** It comes from a step, so the next run will have another. */
  fresh: boolean;
  /** With `inText`, a path to the value as it reads: a model's reference gives a table's text, and Liquid's its JSON. */
  path(inText: boolean): Path;
}

export type Handles = Record<string, Handle>;

export const inputHandle = (name: string, value: Json, fresh = false): Handle => ({
  value,
  fresh,
  path: () => ["inputs", name],
});

/** What the references of one plan could read. It turns a model's references into a person's. */
export class Sight {
  readonly inputs: Handles;
  private readonly scope: JsonObject;
  private readonly results: Results;

  constructor(inputs: Handles, steps: JsonObject, run: JsonObject, results: Results) {
    this.inputs = inputs;
    this.results = results;
    const values = Object.entries(inputs).map(([name, { value }]) => [name, value]);
    this.scope = { run, steps, inputs: Object.fromEntries(values) };
  }

  /** What the run made of it. Throws `bad_reference` where the run did. */
  valueOf(written: Json): Json {
    return expand(written, this.scope, "model", this.results);
  }

  handle(path: Path): Handle {
    const [root, name = "", field = ""] = path;
    if (root === "item") return { value: null, fresh: true, path: () => path };
    const value = this.valueOf(handleOf(path));
    const input = root === "inputs" ? this.inputs[name] : undefined;
    if (input && path.length === 2) return input;
    const isOutput = root === "steps" && field === "output";
    if (isOutput && path.length === 3) {
      const isTable = typeof value === "object";
      return { value, fresh: true, path: (inText) => (inText && isTable ? ["steps", name, "text"] : path) };
    }
    if (!input && !isOutput) return { value, fresh: root === "steps", path: () => path };
    const whole = this.handle(path.slice(0, input ? 2 : 3));
    const inside = pathInto(whole.value, path.slice(input ? 2 : 3));
    if (!inside) throw new MustPlan("read its data out of a text");
    return { value, fresh: whole.fresh, path: () => [...whole.path(false), ...inside] };
  }

  /** `written` as Liquid that means the same. */
  liquid(written: Json, inText?: (handle: Handle) => string | undefined): Json {
    return mapStrings(written, (text) => {
      const pieces = piecesOf(text);
      const referred = (handle: Handle) => inText?.(handle) ?? reference(handle.path(pieces.length > 1));
      return pieces
        .map((piece) => (typeof piece === "string" ? escaped(piece) : referred(this.handle(piece))))
        .join("");
    });
  }

  /** A model's `if`, or a `forEach` that chooses rows. It is Liquid already, but its inputs may have moved. */
  condition(written: string): string {
    return written.replace(/(?<![\w."'])inputs\.([\p{L}\p{N}_-]+)/gu, (_, name: string) => {
      const { value, path } = this.handle(["inputs", name]);
      const isReport = this.results.citedBy(value).length > 0;
      if (isReport || path(false).includes(ONLY))
        throw new MustPlan("planned a loop or a condition over a text");
      return expression(path(false));
    });
  }

  /** A model's `forEach`. It may name a whole table, where a written step names the rows. */
  list(written: string): string {
    if (expressionAuthor(asReference(written), "model") === "person") return this.condition(written);
    const { value, path } = this.handle(pathsIn(asReference(written), "model")[0] ?? []);
    const rows = pathToRows(value);
    if (!rows) throw new MustPlan("planned a loop or a condition over a text");
    return reference([...path(false), ...rows]);
  }
}
