import { asText, isObject, type Json, type JsonObject, shorten, stringsIn } from "../core/json.js";
import type { Input, Inputs } from "../core/organisation.js";
import type { Step, Steps } from "../core/plan.js";
import { pathsIn, withoutReferences } from "../core/references.js";
import type { Lesson } from "./lesson.js";
import type { Rewritten } from "./replay.js";
import type { RecordedCall, Trace } from "./trace.js";

/** The message says why the loop's path cannot be written down as steps. */
export class NotFixed extends Error {}

export interface Fixed {
  file: { inputs?: Inputs; steps: Steps; output: Json };
  /** The inputs' values in the run. */
  values: JsonObject;
  rewritten: Rewritten;
}

type OwnCall = RecordedCall & Required<Pick<RecordedCall, "own" | "result">>;

/** A value that the loop typed, and the reference that stands for it from now on. */
type Known = Map<string, string>;

const HANDLE = /(\$\{\{[^{}]*\}\})/;
/** An id, a figure or an address: unlike a word, it is in two places because it was copied. */
const PARTICULAR = /[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\w(?:[\w.-]{0,100}\w)?/g;
const DATE = /^\d{4}-\d\d(-\d\d)?/;

const reference = (path: string) => `\${{ ${path} }}`;
const particularsIn = (text: string) =>
  (text.match(PARTICULAR) ?? []).filter((word) => word.length > 1 && /[\d@]/.test(word));

function typeOf(value: Json): Input["type"] {
  if (value === null) return undefined;
  return Array.isArray(value) ? "array" : (typeof value as Input["type"]);
}

/** The fields of a result that hold the same thing every time. One of several rows was somebody's choice. */
function* fieldsOf(value: Json, path: string): Generator<[string, string]> {
  if (Array.isArray(value)) {
    if (value.length === 1) yield* fieldsOf(value[0] ?? null, `${path}[0]`);
  } else if (isObject(value)) {
    for (const [key, item] of Object.entries(value))
      if (/^[a-z_]\w*$/i.test(key)) yield* fieldsOf(item, `${path}.${key}`);
  } else if (asText(value).length <= 500 && particularsIn(asText(value)).length > 0) {
    yield [asText(value), path];
  }
}

/** `text` with each known value that stands as a word of its own replaced, the longest first. */
function generalise(text: string, known: Known): string {
  const values = [...known.keys()]
    .filter((value) => text.includes(value))
    .sort((a, b) => b.length - a.length);
  if (values.length === 0) return text;
  const escaped = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<!\\w|\\w[.-])(?:${escaped.join("|")})(?!\\w|[.-]\\w)`, "g");
  return text.replace(pattern, (value) => reference(known.get(value) ?? ""));
}

/** Makes each reference inside an SQL string safe for a value such as O'Brien. */
function escapingQuotes(sql: string): string {
  return sql.replace(/'[^']*'/g, (literal) =>
    literal.replace(/(\$\{\{ [^{}\s]+) \}\}/g, `$1 | replace: "'", "''" }}`),
  );
}

class Recipe {
  readonly steps: Steps = {};
  readonly rewritten = new Map<RecordedCall, string[]>();
  private readonly ids = new Map<OwnCall, string>();
  private readonly given: Known;
  private readonly asked: string;

  constructor(
    private readonly trace: Trace,
    private readonly lesson: Lesson,
  ) {
    const inputs = lesson.inputs.map(({ name, value }) => [value, `inputs.${name}`] as const);
    this.given = new Map([[trace.date, "run.date"], ...inputs]);
    this.asked = [trace.task, trace.row.job.request, asText(trace.inputs)].join("\n");
  }

  add(call: OwnCall): void {
    const { turn, typed } = call.own;
    const number = this.trace.calls.indexOf(call) + 1;
    const earlier = [...this.ids].filter(([{ own }]) => own.turn < turn);
    const id = this.freeId(call.tool.split(".").at(-1) ?? "");
    const fields = earlier.flatMap(([{ result }, step]) => [
      ...fieldsOf(result.output, `steps.${step}.output`),
    ]);
    const known: Known = new Map([...fields.filter(([value]) => !this.asked.includes(value)), ...this.given]);
    const args = Object.entries(typed).map(([name, value]) => {
      const prompt = this.lesson.written.find(
        (each) => each.call === number && each.argument === name,
      )?.prompt;
      if (!prompt || typeof value !== "string") {
        const written = this.argument(call, value, known);
        return [name, name === "sql" && typeof written === "string" ? escapingQuotes(written) : written];
      }
      this.rewritten.set(call, [...(this.rewritten.get(call) ?? []), name]);
      const needs = earlier.map(([, step]) => step);
      return [name, this.write(`${id}-${name}`, prompt, needs)];
    });
    // Reads may overtake one another. Around a write, the loop's order is kept.
    const needs = earlier.filter(([{ writes }]) => writes || call.writes).map(([, step]) => step);
    this.steps[id] = {
      tool: call.tool,
      ...(needs.length > 0 && { needs }),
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
    if (handles.length === 0) return reference(`steps.${ids.at(-1)}.output`);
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
    const lines = inputs.map(({ name }) => `${name}: ${reference(`inputs.${name}`)}`);
    const step: Step = { prompt: [prompt, ...lines].join("\n"), ...(needs.length > 0 && { needs }) };
    this.steps[id] = step;
    return reference(`steps.${id}.output`);
  }

  private handle(written: string, alone: boolean): string {
    const [[root, name, ...rest] = []] = pathsIn(written, "model");
    if (root !== "results") return written;
    const id = [...this.ids].find(([{ own }]) => own.handle === name)?.[1];
    if (!id) throw new NotFixed(`it used results.${name}, which no step would give`);
    if (rest.length === 0) return reference(`steps.${id}.${alone ? "output" : "text"}`);
    const path = rest.map((key) => (/^\d+$/.test(String(key)) ? `[${key}]` : `.${key}`));
    return reference(`steps.${id}.output${path.join("")}`);
  }

  private argument(call: OwnCall, value: Json, known: Known): Json {
    if (Array.isArray(value)) return value.map((item) => this.argument(call, item, known));
    if (isObject(value)) {
      const entries = Object.entries(value).map(([key, item]) => [key, this.argument(call, item, known)]);
      return Object.fromEntries(entries);
    }
    const parts = asText(value).split(HANDLE);
    const alone = parts.filter((part) => part.trim()).length === 1;
    const text = parts
      .map((part, at) => (at % 2 ? this.handle(part, alone) : generalise(part, known)))
      .join("");
    this.checkLiteral(call, withoutReferences(text));
    return text === asText(value) ? value : text;
  }

  /** Refuses to freeze what belonged to that day or that result. */
  private checkLiteral({ tool, own, writes }: OwnCall, text: string): void {
    const isNew = (word: string) => !this.asked.includes(word);
    const open = particularsIn(text).filter(isNew);
    const date = open.find((word) => DATE.test(word));
    if (date) throw new NotFixed(`it worked out the date ${date} for ${tool}`);
    const earlier = this.trace.calls.filter((call) => (call.own?.turn ?? 0) < own.turn);
    const read = new Set(
      open.length > 0 ? earlier.flatMap(({ result }) => particularsIn(result?.text ?? "")) : [],
    );
    const values = [...this.ids.keys()]
      .filter((call) => call.own.turn < own.turn)
      .flatMap(({ result }) => [...stringsIn(result.output)]);
    // A query may well name a column that it has read of. A message that names a row is about that row.
    const picked = values.find(
      (value) => (writes && value.length > 2 ? text.includes(value) : text === value) && isNew(value),
    );
    const copied = picked ?? open.find((word) => read.has(word));
    if (copied) throw new NotFixed(`it picked "${shorten(copied, 80)}" out of a result for ${tool}`);
  }
}

/** An input is a number if the loop passed it as one. */
function typedValue(value: string, calls: readonly OwnCall[]): Json {
  const among = (item: Json): Json[] =>
    typeof item === "object" && item !== null ? Object.values(item).flatMap(among) : [item];
  return calls.flatMap(({ own }) => among(own.typed)).find((item) => asText(item) === value) ?? value;
}

/** The loop's calls as steps. Code writes them, so a model cannot add a call. Throws `NotFixed`. */
export function stepsFrom(trace: Trace, lesson: Lesson): Fixed {
  if (!lesson.fixed) throw new NotFixed("which calls to make depends on what the tools return");
  if (trace.calls.some(({ own, result }) => result && !own)) throw new NotFixed("it ran another skill");
  const calls = trace.calls.filter(
    (call, index): call is OwnCall =>
      !!call.own && !!call.result && (call.writes || !lesson.needless.includes(index + 1)),
  );
  if (calls.length === 0) throw new NotFixed("no call would be left");
  const recipe = new Recipe(trace, lesson);
  for (const call of calls) recipe.add(call);
  const plan = { steps: recipe.steps, output: recipe.output() };

  const values: JsonObject = {};
  const inputs: Inputs = {};
  const chosen = new Map(lesson.inputs.map((input) => [input.name, input]));
  const read = [...stringsIn(plan)].flatMap((text) => [...text.matchAll(/\$\{\{\s*inputs\.([^\s.[}]+)/g)]);
  const used = new Set(read.map(([, name = ""]) => name));
  const idle = lesson.inputs.find(({ name }) => !used.has(name));
  if (idle) throw new NotFixed(`no call took the input ${idle.name} as it was given`);
  for (const name of used) {
    const input = chosen.get(name);
    const value = input ? typedValue(input.value, calls) : (trace.inputs[name] ?? null);
    values[name] = value;
    inputs[name] = input ? { type: typeOf(value), description: input.description } : {};
  }
  return { file: { ...(used.size > 0 && { inputs }), ...plan }, values, rewritten: recipe.rewritten };
}
