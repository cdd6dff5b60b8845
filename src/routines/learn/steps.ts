// Writes the calls of an employee's loop down as steps.
import { asText, isObject, type Json, type JsonObject, stringsIn } from "../../core/json.js";
import type { Input, Inputs } from "../../core/organisation.js";
import type { Step, Steps } from "../../core/plan.js";
import { type Path, pathsIn } from "../../core/references.js";
import { datingOf } from "../dates.js";
import type { Evidence } from "../evidence.js";
import { textOf } from "../steps.js";
import {
  expression,
  type Known,
  ONLY,
  pathInto,
  pathToRows,
  reference,
  withDates,
  withSqlQuoting,
  withValues,
} from "../wording.js";
import type { Lesson } from "./lesson.js";
import type { LoopCall, Trace } from "./trace.js";

/** The message says why the loop's path cannot be written down as steps. */
export class NotFixed extends Error {}

export interface Fixed {
  file: { inputs?: Inputs; steps: Steps; output: Json };
  /** The inputs' values in the run, and those among them that the lesson chose. */
  values: JsonObject;
  chosen: JsonObject;
}

type OwnCall = LoopCall & Required<Pick<LoopCall, "own" | "result">>;

const HANDLE = /(\$\{\{[^{}]*\}\})/;

function typeOf(value: Json): Input["type"] {
  if (value === null) return undefined;
  return Array.isArray(value) ? "array" : (typeof value as Input["type"]);
}

/** The names, ids and figures that a result has one of. One of several rows was somebody's choice. */
function* fieldsOf(value: Json, path: Path): Generator<[string, string]> {
  if (Array.isArray(value)) {
    if (value.length === 1) yield* fieldsOf(value[0] ?? null, [...path, ONLY]);
  } else if (isObject(value)) {
    for (const [key, item] of Object.entries(value))
      if (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(key) && key !== "columns") yield* fieldsOf(item, [...path, key]);
  } else if (/^(?=.*[^a-z\s]).{2,500}$/s.test(asText(value))) {
    yield [asText(value), expression(path)];
  }
}

class Recipe {
  readonly steps: Steps = {};
  private readonly ids = new Map<OwnCall, string>();

  constructor(
    private readonly trace: Trace,
    private readonly lesson: Lesson,
    private readonly evidence: Evidence,
  ) {}

  add(call: OwnCall): void {
    const { turn, typed } = call.own;
    const number = this.trace.calls.indexOf(call) + 1;
    const earlier = [...this.ids].filter(([{ own }]) => own.turn < turn);
    const id = this.freeId(call.tool.split(".").at(-1) ?? "");
    const fields = earlier
      .filter(([{ own }]) => !this.tableOf(own.typed))
      .flatMap(([{ result }, step]) => [...fieldsOf(result.output, ["steps", step, "output"])]);
    const known: Known = new Map([
      ...fields.filter(([value]) => !this.evidence.words.includes(value)),
      ...this.lesson.inputs.map(({ name, value }) => [value, `inputs.${name}`] as const),
    ]);
    const { moved } = datingOf(textOf({ with: typed }), this.evidence);
    const dates: Known = new Map([...moved].filter(([date]) => !known.has(date)));
    const args = Object.entries(typed).map(([name, value]) => {
      const prompt = this.lesson.written.find(
        (each) => each.call === number && each.argument === name,
      )?.prompt;
      if (!prompt || typeof value !== "string") return [name, this.argument(value, known, dates)];
      if (this.tableOf(typed)) throw new NotFixed(`each row's ${name} would have to be written afresh`);
      const needs = earlier.map(([, step]) => step);
      return [name, this.write(`${id}-${name}`, prompt, needs)];
    });
    // Reads may overtake one another. Around a write, the loop's order is kept.
    const needs = earlier.filter(([{ writes }]) => writes || call.writes).map(([, step]) => step);
    const table = this.tableOf(typed);
    this.steps[id] = {
      tool: call.tool,
      ...(needs.length > 0 && { needs }),
      ...(table && { forEach: this.rowsOf(table) }),
      ...(args.length > 0 && { with: Object.fromEntries(args) }),
    };
    this.ids.set(call, id);
  }

  /** What the loop wrote around its results was true of that run only, so it is not kept. */
  output(): Json {
    const ids = [...this.ids.values()];
    if (this.lesson.answer) return this.write("answer", this.lesson.answer, ids);
    const handles = (this.trace.answer ?? "")
      .split(HANDLE)
      .filter((part) => /^\$\{\{\s*results\./.test(part));
    if (handles.length === 0) return reference(["steps", ids.at(-1) ?? "", "output"]);
    return handles.map((handle) => this.handle(handle, handles.length === 1)).join("\n\n");
  }

  private freeId(wanted: string): string {
    const base = wanted
      .replace(/[^\w-]+/g, "-")
      .replace(/^(?![a-z])/i, "s")
      .slice(0, 50);
    let id = base;
    for (let count = 2; Object.hasOwn(this.steps, id); count++) id = `${base}-${count}`;
    return id;
  }

  private write(wanted: string, prompt: string, needs: string[]): string {
    const id = this.freeId(wanted);
    const inputs = this.lesson.inputs.filter(({ name }) => !prompt.includes(`inputs.${name}`));
    const lines = inputs.map(({ name }) => `${name}: ${reference(["inputs", name])}`);
    const step: Step = { prompt: [prompt, ...lines].join("\n"), ...(needs.length > 0 && { needs }) };
    this.steps[id] = step;
    return reference(["steps", id, "output"]);
  }

  /** The table for whose every row a call was made, if it was such a call. */
  private tableOf(typed: JsonObject): string | undefined {
    return /\$\{\{\s*each\.(?:(?:results|inputs)\.)?([^.\s{}[]+)/.exec(JSON.stringify(typed))?.[1];
  }

  /** Where the steps find what the loop knew by this name, and what it was in the run. */
  private source(name: string): { path: Path; value: Json } {
    const [call, id] = [...this.ids].find(([{ own }]) => own.handle === name) ?? [];
    if (call && id) return { path: ["steps", id, "output"], value: call.result.output };
    if (Object.hasOwn(this.trace.inputs, name))
      return { path: ["inputs", name], value: this.trace.inputs[name] ?? null };
    throw new NotFixed(`it used results.${name}, which no step would give`);
  }

  private rowsOf(table: string): string {
    const { path, value } = this.source(table);
    const rows = pathToRows(value);
    if (!rows) throw new NotFixed(`it read the rows of ${table} out of a text`);
    return reference([...path, ...rows]);
  }

  private handle(written: string, alone: boolean): string {
    const [[root, name = "", ...rest] = []] = pathsIn(
      written.replace(/each\.(results|inputs)\./, "each."),
      "model",
    );
    if (root === "each") return reference(["item", ...rest]);
    if (root !== "results" && root !== "inputs") return written;
    const { path, value } = this.source(String(name));
    if (rest.length === 0) return reference(root === "results" && !alone ? path.with(-1, "text") : path);
    const inside = pathInto(value, rest);
    if (!inside) throw new NotFixed(`it read ${rest.join(".")} out of a text`);
    return reference([...path, ...inside]);
  }

  private argument(value: Json, known: Known, dates: Known): Json {
    if (Array.isArray(value)) return value.map((item) => this.argument(item, known, dates));
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, this.argument(item, known, dates)]),
      );
    const parts = asText(value).split(HANDLE);
    const alone = parts.filter((part) => part.trim()).length === 1;
    const written = parts.map((part, at) => (at % 2 ? this.handle(part, alone) : part)).join("");
    const text = withSqlQuoting(withValues(withDates(written, dates), known));
    return text === asText(value) ? value : text;
  }
}

/** An input is a number if the loop passed it as one. */
function typedValue(value: string, calls: readonly OwnCall[]): Json {
  const among = (item: Json): Json[] =>
    typeof item === "object" && item !== null ? Object.values(item).flatMap(among) : [item];
  return calls.flatMap(({ own }) => among(own.typed)).find((item) => asText(item) === value) ?? value;
}

/** The loop's calls as steps, which are still to be proven. Throws `NotFixed`. */
export function stepsFrom(trace: Trace, lesson: Lesson, evidence: Evidence): Fixed {
  if (!lesson.fixed) throw new NotFixed("which calls to make depends on what the tools return");
  if (trace.notNeeded) throw new NotFixed("the run had no need of the change that the job is for");
  if (trace.calls.some(({ own, result }) => result && !own)) throw new NotFixed("it ran another skill");
  const calls = trace.calls.filter(
    (call, index): call is OwnCall =>
      !!call.own &&
      !!call.result &&
      call.own !== trace.calls[index - 1]?.own &&
      (call.writes || !lesson.needless.includes(index + 1)),
  );
  if (calls.length === 0) throw new NotFixed("no call would be left");
  const recipe = new Recipe(trace, lesson, evidence);
  for (const call of calls) recipe.add(call);
  const plan = { steps: recipe.steps, output: recipe.output() };

  const chosen = Object.fromEntries(lesson.inputs.map(({ name, value }) => [name, typedValue(value, calls)]));
  const values: JsonObject = {};
  const inputs: Inputs = {};
  const read = [...stringsIn(plan)].flatMap((text) => [...text.matchAll(/\$\{\{\s*inputs\.([^\s.[}]+)/g)]);
  for (const [, name = ""] of read) {
    const description = lesson.inputs.find((input) => input.name === name)?.description;
    values[name] = chosen[name] ?? trace.inputs[name] ?? null;
    inputs[name] = description === undefined ? {} : { type: typeOf(values[name]), description };
  }
  return { file: { ...(read.length > 0 && { inputs }), ...plan }, values, chosen };
}
