import { type Json, type JsonObject, mapStrings } from "../../core/json.js";
import { expand, type Path } from "../../core/references.js";
import type { Results } from "../../journal/results.js";
import { escaped, piecesOf, reference } from "./wording.js";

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
    return expand(written, this.scope, "model", this.results.textOf);
  }

  handle(path: Path): Handle {
    const value = this.valueOf(`\${{ ${path.join(".")} }}`);
    const [root, name = "", ...rest] = path;
    const input = root === "inputs" ? this.inputs[name] : undefined;
    if (input && rest.length === 0) return input;
    if (input) return { value, fresh: input.fresh, path: () => [...input.path(false), ...rest] };
    const isTable = root === "steps" && rest.join() === "output" && typeof value === "object";
    return {
      value,
      fresh: root === "steps",
      path: (inText) => (inText && isTable ? ["steps", name, "text"] : path),
    };
  }

  /** `written` as Liquid that means the same. `today`, where it stands, becomes the date of each run. */
  liquid(written: Json, today?: string, inText?: (handle: Handle) => string | undefined): Json {
    const words = (text: string) =>
      today ? escaped(text).replaceAll(today, () => reference(["run", "date"])) : escaped(text);
    return mapStrings(written, (text) => {
      const pieces = piecesOf(text);
      const referred = (handle: Handle) => inText?.(handle) ?? reference(handle.path(pieces.length > 1));
      return pieces
        .map((piece) => (typeof piece === "string" ? words(piece) : referred(this.handle(piece))))
        .join("");
    });
  }
}
