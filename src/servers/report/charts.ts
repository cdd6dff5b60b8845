import { numberFormatter, withoutNoise } from "../formats.js";
import type { Chart, Words } from "./document.js";
import { seriesColour as colour, GRID, INK, LOSS, MUTED } from "./palette.js";
import { textWidth } from "./table.js";

type Attributes = Record<string, string | number>;

/** An SVG element. Its look is in its attributes, so that a page and a PDF draw it alike. */
export interface Shape {
  name: string;
  attributes: Attributes;
  content: string;
}

interface Drawing {
  height: number;
  shapes: Shape[];
}

export const WIDTH = 720;
export const MAX_BARS = 30;
const LETTER = 7;
export const MAX_SLICES = 7;
const AXIS = "#9aa5b4";
const TRACE = { fill: "none", "stroke-width": "2.25", "stroke-linejoin": "round" };

const numbersOf = (chart: Chart) => chart.series.flatMap(({ values }) => values.filter((v) => v !== null));
const round = (value: number) => Math.round(value * 10) / 10;

export function draw(chart: Chart, words: Words): Drawing {
  return { bar: bars, line: lines, pie }[chart.type](chart, words);
}

/** What a chart leaves out. */
export function chartNotes({ type, labels: { length }, table }: Chart, words: Words): string[] {
  return [
    ...(type === "bar" && length > MAX_BARS ? [words.charted(MAX_BARS, length)] : []),
    ...(table.truncated ? [words.cut(length)] : []),
  ];
}

/** The opening tag of a shape. */
export function tagOf(name: string, attributes: Attributes): string {
  const written = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? round(value) : value}"`,
  );
  return `<${name}${written.join("")}>`;
}

const shape = (name: string, attributes: Attributes, content = ""): Shape => ({ name, attributes, content });

function text(content: string, x: number, y: number, anchor = "start", fill = INK): Shape {
  return shape("text", { x, y: y + 4, fill, "font-size": 12, "text-anchor": anchor }, content);
}

function shorten(label: string, letters: number): string {
  if (textWidth(label) <= letters) return label;
  const kept = [...label].slice(0, letters);
  while (textWidth(kept.join("")) >= letters) kept.pop();
  return `${kept.join("")}…`;
}

const widest = (texts: string[]) => texts.reduce((most, one) => Math.max(most, textWidth(one)), 0) * LETTER;

/** Bars lie on their side, where long names stay readable. */
function bars(chart: Chart): Drawing {
  const labels = chart.labels.slice(0, MAX_BARS).map((label) => shorten(label, 32));
  const series = chart.series.map(({ column, values }) => ({ column, values: values.slice(0, MAX_BARS) }));
  const numbers = numbersOf({ ...chart, series });
  const [low, high] = [Math.min(0, ...numbers), Math.max(0, ...numbers)];
  const room = widest(series.flatMap(({ column, values }) => values.map(column.show))) + 14;
  const edge = widest(labels) + 14;
  const left = edge + (low < 0 ? room : 0);
  const x = (value: number) => left + ((value - low) / (high - low || 1)) * (WIDTH - room - left);
  const thick = series.length === 1 ? 20 : 14;
  const band = thick * series.length + 12;
  const height = band * labels.length;
  const shapes = labels.flatMap((label, row) => [
    text(label, edge - 10, (row + 0.5) * band, "end"),
    ...series.flatMap(({ column, values }, at) => {
      const value = values[row];
      if (value == null) return [];
      const y = row * band + 6 + at * thick;
      const box = { x: x(Math.min(0, value)), y, width: Math.abs(x(value) - x(0)), height: thick - 1 };
      const [gap, anchor] = value < 0 ? [-6, "end"] : [6, "start"];
      return [
        shape("rect", { ...box, rx: 2, fill: value < 0 && series.length === 1 ? LOSS : colour(at) }),
        text(column.show(value), x(value) + gap, y + thick / 2, anchor, MUTED),
      ];
    }),
  ]);
  return {
    height,
    shapes: [shape("line", { x1: x(0), x2: x(0), y1: 0, y2: height, stroke: AXIS }), ...shapes],
  };
}

/** Round numbers that take in zero and every value. */
function ticksFor(numbers: number[]): number[] {
  const low = numbers.reduce((a, b) => Math.min(a, b), 0);
  const high = numbers.reduce((a, b) => Math.max(a, b), 0);
  const rough = Math.max((high - low || 1) / 5, 1e-12);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((times) => times * power >= rough) ?? 10) * power;
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

/** The axis has the format of the series if they all share one, without the decimals that round numbers do not need. */
export function axisFormatter({ series }: Chart): Intl.NumberFormat {
  const [first, ...others] = series.map(({ column }) => column.numbers.resolvedOptions());
  const { style, currency } =
    first && others.every((other) => other.style === first.style) ? first : ({} as Intl.NumberFormatOptions);
  return new Intl.NumberFormat(first?.locale, { style, currency, maximumSignificantDigits: 6 });
}

function lines(chart: Chart): Drawing {
  const [top, bottom] = [10, 240];
  const ticks = ticksFor(numbersOf(chart));
  const marks = ticks.map(axisFormatter(chart).format);
  const labels = chart.labels.map((label) => shorten(label, 20));
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const edge = widest(marks) + 12;
  const inset = widest(labels) / 2 + 4;
  const span = WIDTH - edge - 2 * inset;
  const x = (at: number) => edge + inset + (labels.length > 1 ? at / (labels.length - 1) : 0.5) * span;
  const y = (value: number) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const every = Math.max(1, Math.ceil(((labels.length - 1) * (2 * inset + 6)) / span));
  const grid = ticks.flatMap((tick, at) => [
    shape("line", { x1: edge, x2: WIDTH, y1: y(tick), y2: y(tick), stroke: tick === 0 ? AXIS : GRID }),
    text(marks[at] ?? "", edge - 8, y(tick), "end", MUTED),
  ]);
  const axis = labels.flatMap((label, at) =>
    at % every ? [] : text(label, x(at), bottom + 18, "middle", MUTED),
  );
  const traces = chart.series.flatMap(({ values }, index) => {
    const moves = values.map((value, at) =>
      value === null ? "" : `${values[at - 1] == null ? "M" : "L"}${round(x(at))} ${round(y(value))}`,
    );
    const dots = values.flatMap((value, at) => {
      const alone = values[at - 1] == null && values[at + 1] == null;
      if (value === null || (values.length > 40 && !alone)) return [];
      return shape("circle", { cx: x(at), cy: y(value), r: 3.5, fill: colour(index) });
    });
    return [shape("path", { d: moves.join(""), stroke: colour(index), ...TRACE }), ...dots];
  });
  return { height: bottom + 30, shapes: [...grid, ...axis, ...traces] };
}

const sum = (parts: { value: number }[]) => withoutNoise(parts.reduce((all, { value }) => all + value, 0));

/** The slices of a pie, largest first. The smallest of too many slices are added up. */
export function slicesOf(chart: Chart, words: Words): { label: string; value: number }[] {
  const slices = chart.labels
    .map((label, at) => ({ label, value: chart.series[0]?.values[at] ?? 0 }))
    .sort((a, b) => b.value - a.value);
  if (slices.length > MAX_SLICES) {
    const value = sum(slices.splice(MAX_SLICES - 1));
    slices.push({ label: words.other, value });
  }
  return slices;
}

function pie(chart: Chart, words: Words): Drawing {
  const slices = slicesOf(chart, words);
  const total = sum(slices) || 1;
  const column = chart.series[0]?.column;
  const share = numberFormatter({ kind: "percent", locale: column?.numbers.resolvedOptions().locale });
  const [cx, cy, r] = [130, 108, 82];
  const around = 2 * Math.PI * r;
  const shapes = slices.flatMap(({ label, value }, at) => {
    const y = cy + (at - (slices.length - 1) / 2) * 28;
    const arc = {
      "stroke-dasharray": `${round(Math.max(0, (value / total) * around - 1.5))} ${round(around)}`,
      transform: `rotate(${round((sum(slices.slice(0, at)) / total) * 360 - 90)} ${cx} ${cy})`,
    };
    return [
      shape("circle", { cx, cy, r, stroke: colour(at), fill: "none", "stroke-width": 36, ...arc }),
      shape("rect", { x: 290, y: y - 5, width: 10, height: 10, rx: 2, fill: colour(at) }),
      shape("line", { x1: 290, x2: 700, y1: y + 14, y2: y + 14, stroke: GRID }),
      text(shorten(label, 32), 310, y),
      text(column?.show(value) ?? "", 630, y, "end"),
      text(share.format(value / total), 700, y, "end", MUTED),
    ];
  });
  return { height: 2 * cy, shapes };
}
