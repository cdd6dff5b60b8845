/*
 * A replay on the first run's data cannot tell a reference from the value that it had then. So the fixed words of
 * the steps are read too, for anything that belonged to that day or to those results.
 */
import { jsonIn } from "../core/data.js";
import { datesIn, replaceDates } from "../core/dates.js";
import { asText, isObject, type Json, type JsonObject, mentions, shorten, stringsIn } from "../core/json.js";
import type { Plan, Step } from "../core/plan.js";
import { asReference } from "../core/references.js";
import { coincidencesIn, fixesItsDates, fragmentsIn } from "./dates.js";
import type { Evidence } from "./evidence.js";
import { stepsIn, textOf, wordedFields } from "./steps.js";
import { isSql, partsOf, sqlValuesIn } from "./wording.js";

/** A tool that describes a database gives names that are the same in every run. */
const DESCRIBES = /[._](schema|list_tables|describe(_table)?)$/;
const ABOUT_THE_ROWS = ["columns", "notes"];
const ADDRESS = /[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?:\/\/[^\s)>"']+/g;
const FIGURE = /\d+(?:[.,]\d+)*/g;
/** In a result that is plain text: an address, an id or a figure, a name in capitals, or a cell of a table. */
const PARTICULAR =
  /[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[\w.-]{0,50}\d(?:[\w.-]{0,50}\w)?|\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)+|(?<=\| )[^|\n]{2,80}(?= \|)/gu;
/** The settings of these filters are how a value is shown or moved, and no data. */
const SETTINGS =
  /\b(?:plus_days|plus_months|round|slice|truncate|number|percent|money|day|date|table|only|map|sum|sort|join|times|divided_by|limit)\s*:[^|}]*/g;

/** The values in a result that the next run's result need not share. */
function* valuesIn(value: Json): Generator<string> {
  const data = jsonIn(value);
  if (typeof data === "string") return yield* [data.trim(), ...(data.match(PARTICULAR) ?? [])];
  for (const [key, field] of typeof data === "object" && data !== null ? Object.entries(data) : []) {
    if (typeof field !== "object") yield asText(field);
    else if (!isObject(data) || !ABOUT_THE_ROWS.includes(key)) yield* valuesIn(field);
  }
}

/** Something fixed in a step. A `value` is passed to a tool as it stands, and `words` are read by somebody. */
type Literal = { text: string; kind: "value" | "words"; holdsFigures: boolean };

function* literalsIn(written: Json, forReading: boolean): Generator<Literal> {
  if (typeof written === "number")
    yield { text: String(written), kind: forReading ? "words" : "value", holdsFigures: !forReading };
  if (typeof written === "object" && written !== null)
    for (const item of Object.values(written)) yield* literalsIn(item, forReading);
  if (typeof written !== "string") return;
  const { words, tags } = partsOf(written);
  if (isSql(written)) {
    for (const value of sqlValuesIn(words.join("\0")).flatMap((each) => each.split("\0")))
      yield { text: value.replace(/^%|%$/g, ""), kind: "value", holdsFigures: /^[\d.]+$/.test(value) };
  } else {
    const text = words.join("\n");
    yield {
      text,
      kind: tags.length === 0 && text.length <= 100 ? "value" : "words",
      holdsFigures: !forReading,
    };
  }
  for (const code of tags.map((tag) => tag.replace(SETTINGS, ""))) {
    const found = code.matchAll(
      /(?<!\[|where: |reject: )(?:"([^"]*)"|'([^']*)')|(?<![\w.[-])(\d+(?:\.\d+)?)|"[^"]*"/g,
    );
    for (const [, double, single, number] of found)
      yield { text: double ?? single ?? number ?? "", kind: "words", holdsFigures: true };
  }
}

/** What was there before any result, and what only a result showed. */
class Knowledge {
  private readonly asked: string;
  private readonly typed: string[];
  private readonly seen: { text: string; values: Set<string>; calls: number }[];
  private readonly figures: Set<string>;

  constructor({ words, standing, given, calls }: Evidence) {
    this.asked = `${words}\n${standing}`.toLowerCase();
    this.typed = calls.map(({ args }) => asText(args).replaceAll("\\n", " "));
    const source = (value: Json, before: number) => ({
      text: asText(value),
      values: new Set(valuesIn(value)),
      calls: before,
    });
    this.seen = [
      ...given.map((value) => source(value, 0)),
      ...calls.flatMap(({ tool, result }, at) =>
        result && !DESCRIBES.test(tool) ? source(result.output, at + 1) : [],
      ),
    ];
    const blind = this.typed.slice(0, this.seen[0]?.calls);
    this.figures = new Set(["0", "1", ...figuresIn([this.asked, ...blind].join("\n"))]);
  }

  isAsked = (text: string): boolean =>
    mentions(this.asked, text.toLowerCase()) ||
    (/\p{L}{4}/u.test(text) && this.asked.includes(text.toLowerCase()));

  isTyped = (text: string, calls?: number): boolean =>
    this.typed.slice(0, calls).some((args) => mentions(args, text));

  /** A value in the literal that the run first met in a result. */
  picked({ text, kind }: Literal): string | undefined {
    // Something short is in two places by chance, unless it is all that a tool was given.
    const isTelling = (value: string) => !/^(.?|[a-z\d]{2}|true|false)$/su.test(value);
    for (const source of this.seen) {
      const whole = kind === "value" && /[\p{L}\p{N}]/u.test(text) && !/^[01]$/.test(text);
      const held = whole && (source.values.has(text) || (isTelling(text) && mentions(source.text, text)));
      const inside = [...source.values].filter(
        (value) => text.includes(value) && isTelling(value) && mentions(text, value),
      );
      const found = [...(held ? [text] : []), ...inside].find(
        (value) => !this.isAsked(value) && !this.isTyped(value, source.calls),
      );
      if (found) return found;
    }
    return undefined;
  }

  /** A figure that was typed only after a result had been read, as a sum or a count of it would be. */
  workedOut(text: string): string | undefined {
    const undated = replaceDates(text, () => " ").replace(/^\s*\d+[.)] /gm, "");
    return figuresIn(undated).find((figure) => !this.figures.has(figure));
  }
}

export const figuresIn = (text: string) =>
  (text.replace(ADDRESS, " ").match(FIGURE) ?? []).map((figure) =>
    String(Number(figure.replaceAll(",", "")) || figure),
  );

export const PICK =
  /(?<!\.files)\[\d+\]|(?<!forloop|files)\.(?:first|last)\b|(?<!\b(?:sort|split|files)\b.*)\|\s*(?:first|last)\b/s;

function* doubtsAboutField(
  where: string,
  written: Json,
  forReading: boolean,
  known: Knowledge,
  evidence: Evidence,
) {
  const { today, request } = evidence;
  const texts = [...stringsIn(written)];
  const fixed = [...literalsIn(written, forReading)];
  const dates = fixesItsDates(evidence)
    ? []
    : [
        ...datesIn(fixed.map(({ text }) => text).join("\n"), today),
        ...fragmentsIn(textOf({ output: written }), evidence),
      ];
  const date = dates.find((each) => !request.includes(each) && !evidence.standing.includes(each));
  if (date) yield `it worked out the date ${date} for ${where}`;
  yield* coincidencesIn(texts.join("\n"), evidence);
  for (const literal of fixed) {
    const picked = known.picked(literal);
    const figure = literal.holdsFigures && known.workedOut(literal.text);
    const stranger = literal.text
      .match(ADDRESS)
      ?.find((address) => !known.isAsked(address) && !known.isTyped(address));
    if (picked) yield `it picked "${shorten(picked, 80)}" out of a result for ${where}`;
    else if (figure) yield `it worked out the figure ${figure} for ${where}`;
    else if (stranger) yield `it names ${stranger} for ${where}, which the run never used`;
  }
  const pick = texts.flatMap((text) => partsOf(text).tags).find((tag) => PICK.test(tag));
  if (pick) yield `it takes one row of a list that may have more, in ${pick} for ${where}`;
}

const onlyReads = ({ tool }: Step, { calls }: Pick<Evidence, "calls">) =>
  tool !== undefined && !calls.some((call) => call.writes && call.tool === tool);

/** A value that a planner copied from the data that it was given, or a figure that it worked out from that data. */
export function typedFromData(steps: Step[], evidence: Evidence): string | undefined {
  const known = new Knowledge({ ...evidence, calls: [] });
  return steps
    .flatMap((step) => [
      ...literalsIn(
        [wordedFields({ ...step, wait: undefined }), step.forEach] as Json,
        onlyReads(step, evidence),
      ),
    ])
    .map((literal) => known.picked(literal) ?? (literal.holdsFigures && known.workedOut(literal.text)))
    .find((found): found is string => !!found);
}

/** The fixed words of a plan, in lower case. */
export const fixedWordsOf = ({ steps, output }: Plan): string =>
  [...stringsIn([[...stepsIn(steps)].map(([, step]) => wordedFields(step)), output])]
    .flatMap((text) => partsOf(text).words)
    .join("\n")
    .toLowerCase();

/** Whether the value of an input is still written out somewhere, so that another value would change only a part. */
export function isLeftIn(words: string, value: Json): boolean {
  const text = asText(value).toLowerCase();
  return text.length > 1 && (/\p{L}{4}/u.test(text) ? words.includes(text) : mentions(words, text));
}

function* doubtsAboutInputs(plan: Plan, inputs: JsonObject): Generator<string> {
  // An input that only the answer repeats would put a new name over the old work.
  const all = JSON.stringify([...stepsIn(plan.steps)].map(([, { description: _, ...step }]) => step));
  for (const [name, value] of Object.entries(inputs)) {
    if (!mentions(all, `inputs.${name}`)) yield `no call took the input ${name} as it was given`;
    else if (isLeftIn(fixedWordsOf(plan), value))
      yield `"${shorten(asText(value), 80)}" is still written out, so the input ${name} would change only a part of the work`;
  }
}

/** Why these steps could be wrong in a later run although they repeat the first. `inputs` has the values of that run. */
export function doubtsAbout(plan: Plan, inputs: JsonObject, evidence: Evidence): string[] {
  const known = new Knowledge(evidence);
  const doubts = [...stepsIn(plan.steps)].flatMap(([path, step]) => {
    const { wait, ...worded } = wordedFields(step);
    const steering = [step.if, step.forEach, step.rows].map((each) =>
      typeof each === "string" ? asReference(each) : each,
    );
    const [where, forReading] = [step.tool ?? `the step ${path}`, onlyReads(step, evidence)];
    const written = [worded, typeof wait === "object" && wait, step.once, ...steering] as Json;
    return [...doubtsAboutField(where, written, forReading, known, evidence)];
  });
  const ofOutput = doubtsAboutField("the answer", plan.output ?? null, false, known, evidence);
  return [...new Set([...doubts, ...ofOutput, ...doubtsAboutInputs(plan, inputs)])];
}

/** A code or a coordinate, as opposed to a setting such as `open` or `100`. */
const CODE = /^(?:-?\d+\.\d+|\S*\p{Lu}\S*)$/u;

/** Warnings of the fixed values in reads that a model may have worked out from what is now an input. No proof can tell. */
export function derivedValues(plan: Plan, inputs: JsonObject, evidence: Evidence): string[] {
  const subjects = Object.keys(inputs).filter((name) => !/^(\S+@|#)\S+$|^[\d.]+$/.test(asText(inputs[name])));
  if (subjects.length === 0) return [];
  const { request, standing } = evidence;
  return [...stepsIn(plan.steps)]
    .filter(([, step]) => onlyReads(step, evidence))
    .flatMap(([path, step]) => {
      const codes = [...literalsIn(step.with ?? {}, true)]
        .map(({ text }) => text)
        .filter(
          (text) => CODE.test(text) && !text.includes("%") && !mentions(`${request}\n${standing}`, text),
        );
      return codes.length > 0
        ? `The step ${path} always uses ${codes.join(", ")}, which the request does not say. Check that it suits every value of ${subjects.join(" and ")}.`
        : [];
    });
}
