import { type Chart, type Report, WORDS } from "./document.js";
import { escaped } from "./markup.js";
import { columnLabel, numberFormat, textWidth } from "./table.js";

type Words = (typeof WORDS)[Report["language"]];
type Attributes = Record<string, string | number>;
interface Drawing {
  height: number;
  shapes: string[];
}

const WIDTH = 720;
const LETTER = 7;
const MAX_BARS = 30;
const MAX_SLICES = 7;
const LOSS = "#b5485d";
const COLOURS = ["#24569b", "#e0922f", "#2f9a8d", LOSS, "#7d67b5", "#7fb2e0", "#9aa5b4"];

const colour = (index: number) => COLOURS[index] ?? "";
const numbersOf = (chart: Chart) => chart.series.flatMap(({ values }) => values.filter((v) => v !== null));
const round = (value: number) => Math.round(value * 10) / 10;

export function chartHtml(chart: Chart, language: Report["language"]): string {
  const words = WORDS[language];
  const draw = { bar: bars, line: lines, pie }[chart.type];
  const { height, shapes } = draw(chart, words);
  const names = chart.series.map(({ name }) => escaped(columnLabel(name)));
  const keys = names.map((name, at) =>
    chart.type === "pie" ? name : `<span><i style="background:${colour(at)}"></i>${name}</span>`,
  );
  const rows = chart.labels.length;
  const notes = [
    ...(chart.type === "bar" && rows > MAX_BARS ? [words.charted(MAX_BARS, rows)] : []),
    ...(chart.table.truncated ? [words.cut(rows)] : []),
  ];
  return `<figure><figcaption>${keys.join("")}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${names.join(", ")}">${shapes.join("")}</svg>
${notes.map((note) => `<p class="note">${note}</p>`).join("")}</figure>`;
}

function shape(name: string, attributes: Attributes, content = ""): string {
  const written = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? round(value) : value}"`,
  );
  return `<${name}${written.join("")}>${escaped(content)}</${name}>`;
}

function text(content: string, x: number, y: number, style: string): string {
  return shape("text", { x, y: y + 4, class: style }, content);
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
  const series = chart.series.map(({ name, values }) => ({ name, values: values.slice(0, MAX_BARS) }));
  const numbers = numbersOf({ ...chart, series });
  const formats = series.map(({ values }) => numberFormat(values.filter((value) => value !== null)));
  const [low, high] = [Math.min(0, ...numbers), Math.max(0, ...numbers)];
  const room = widest(numbers.map(numberFormat(numbers))) + 14;
  const edge = widest(labels) + 14;
  const left = edge + (low < 0 ? room : 0);
  const x = (value: number) => left + ((value - low) / (high - low || 1)) * (WIDTH - room - left);
  const thick = series.length === 1 ? 20 : 14;
  const band = thick * series.length + 12;
  const height = band * labels.length;
  const shapes = labels.flatMap((label, row) => [
    text(label, edge - 10, (row + 0.5) * band, "end"),
    ...series.flatMap(({ values }, at) => {
      const value = values[row];
      if (value == null) return [];
      const y = row * band + 6 + at * thick;
      const box = { x: x(Math.min(0, value)), y, width: Math.abs(x(value) - x(0)), height: thick - 1 };
      const [gap, style] = value < 0 ? [-6, "value end"] : [6, "value"];
      return [
        shape("rect", { ...box, rx: 2, fill: value < 0 && series.length === 1 ? LOSS : colour(at) }),
        text(formats[at]?.(value) ?? "", x(value) + gap, y + thick / 2, style),
      ];
    }),
  ]);
  return { height, shapes: [shape("line", { x1: x(0), x2: x(0), y2: height, class: "axis" }), ...shapes] };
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

function lines(chart: Chart): Drawing {
  const [top, bottom] = [10, 240];
  const ticks = ticksFor(numbersOf(chart));
  const marks = ticks.map((tick) => tick.toLocaleString("en", { maximumSignificantDigits: 6 }));
  const labels = chart.labels.map((label) => shorten(label, 20));
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const edge = widest(marks) + 12;
  const inset = widest(labels) / 2 + 4;
  const span = WIDTH - edge - 2 * inset;
  const x = (at: number) => edge + inset + (labels.length > 1 ? at / (labels.length - 1) : 0.5) * span;
  const y = (value: number) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const every = Math.max(1, Math.ceil(((labels.length - 1) * (2 * inset + 6)) / span));
  const grid = ticks.flatMap((tick, at) => [
    shape("line", { x1: edge, x2: WIDTH, y1: y(tick), y2: y(tick), class: tick === 0 ? "axis" : "grid" }),
    text(marks[at] ?? "", edge - 8, y(tick), "value end"),
  ]);
  const axis = labels.flatMap((label, at) =>
    at % every ? [] : text(label, x(at), bottom + 18, "value middle"),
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
    return [shape("path", { d: moves.join(""), stroke: colour(index), class: "trace" }), ...dots];
  });
  return { height: bottom + 30, shapes: [...grid, ...axis, ...traces] };
}

/** A ring, largest slice first. The smallest of too many slices are added up. */
function pie(chart: Chart, words: Words): Drawing {
  const sum = (parts: { value: number }[]) =>
    Number(parts.reduce((all, { value }) => all + value, 0).toPrecision(13));
  const slices = chart.labels
    .map((label, at) => ({ label, value: chart.series[0]?.values[at] ?? 0 }))
    .sort((a, b) => b.value - a.value);
  if (slices.length > MAX_SLICES) {
    const value = sum(slices.splice(MAX_SLICES - 1));
    slices.push({ label: words.other, value });
  }
  const total = sum(slices) || 1;
  const format = numberFormat(slices.map(({ value }) => value));
  const [cx, cy, r] = [130, 108, 82];
  const around = 2 * Math.PI * r;
  const shapes = slices.flatMap(({ label, value }, at) => {
    const y = cy + (at - (slices.length - 1) / 2) * 28;
    const arc = {
      "stroke-dasharray": `${round(Math.max(0, (value / total) * around - 1.5))} ${round(around)}`,
      transform: `rotate(${round((sum(slices.slice(0, at)) / total) * 360 - 90)} ${cx} ${cy})`,
    };
    return [
      shape("circle", { cx, cy, r, stroke: colour(at), class: "slice", ...arc }),
      shape("rect", { x: 290, y: y - 5, width: 10, height: 10, rx: 2, fill: colour(at) }),
      shape("line", { x1: 290, x2: 700, y1: y + 14, y2: y + 14, class: "grid" }),
      text(shorten(label, 32), 310, y, ""),
      text(format(value), 630, y, "end"),
      text(`${((value / total) * 100).toFixed(1)}%`, 700, y, "value end"),
    ];
  });
  return { height: 2 * cy, shapes };
}
