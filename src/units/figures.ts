// Warns of figures that a model typed and that nothing which it read accounts for.
import { withoutReferences } from "../core/references.js";
import { type ContextWith, flag } from "../journal/context.js";
import { keys } from "../journal/kinds.js";

const FIGURE = /\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?/g;
const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?`;

/** Dates, times, list marks and percentages are worked out or respelt far more often than they are made up. */
const NOT_COPIED = new RegExp(
  [
    String.raw`^\s*\d+[.)]\s`,
    String.raw`\d{4}-\d\d(?:-\d\d)?(?!\d)|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d(?::\d\d)?|\d{1,4} ?[年月日号点时]`,
    String.raw`\b${MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{4}\b|\bQ[1-4] \d{4}\b`,
    String.raw`(?<![\d.])\d{1,4}(?:\.\d{1,4})? ?(?:%|％|per ?cent)`,
  ].join("|"),
  "gim",
);

/** A whole number up to this may be a count or a day that the model worked out for itself. */
const LARGEST_COUNT = 31;
/** With more operands than this, nearly any figure is some sum or ratio of two of them. */
const MOST_OPERANDS = 12;
const MOST_FLAGGED = 10;

const amountOf = (figure: string) => Number(figure.replaceAll(",", ""));
const roundings = (value: number) => [value, ...[0, 1, 2].map((digits) => Number(value.toFixed(digits)))];

/** What simple arithmetic makes of a few figures. */
function derivedFrom(operands: number[]): number[] {
  if (operands.length > MOST_OPERANDS) return [];
  const total = operands.reduce((sum, value) => sum + value, 0);
  const paired = operands.flatMap((a) => operands.flatMap((b) => [a + b, a - b, a * b, a / b]));
  return [total, total / operands.length, ...paired];
}

/** The sum of each column of the Markdown tables in a text, and the number of its lines. */
function totalsIn(source: string): number[] {
  const sums: number[] = [];
  const rows = source.match(/^\|.*\|$/gm) ?? [];
  for (const row of rows)
    for (const [column, cell] of row.split("|").entries())
      sums[column] = (sums[column] ?? 0) + (amountOf(cell) || 0);
  return [...sums, rows.length - 2];
}

/** The figures in `text` that no source holds, as they are or rounded, and that do not follow from those that one does. */
export function unsourcedFigures(text: string, sources: readonly string[]): string[] {
  const typed = withoutReferences(text).replace(NOT_COPIED, " ").match(FIGURE) ?? [];
  const amounts = new Map(typed.map((figure) => [amountOf(figure), figure]));
  const open = new Map([...amounts].filter(([value]) => value > LARGEST_COUNT || !Number.isInteger(value)));
  const account = (values: number[]) => {
    for (const value of values.flatMap(roundings)) open.delete(value);
  };
  for (const source of sources) {
    if (open.size === 0) break;
    const figures = source.match(FIGURE) ?? [];
    // In CSV and JSON, 12,345 may be two figures.
    account(figures.flatMap((figure) => [amountOf(figure), ...figure.split(",").map(Number)]));
    account([
      ...totalsIn(source),
      ...derivedFrom([...new Set(figures.map(amountOf))].filter((value) => value > LARGEST_COUNT)),
    ]);
  }
  account(derivedFrom([...amounts.keys()].filter((value) => !open.has(value))));
  return [...open.values()];
}

/** Notes the figures that a lead made up in its tasks, so that a task does not pass for their source. */
export function noteGuesses(
  { run }: ContextWith<"records">,
  tasks: string,
  sources: readonly string[],
): void {
  for (const figure of unsourcedFigures(tasks, sources)) run.records.put(keys.guess(amountOf(figure)), {});
}

/** `task` is the writer's own, as it stands among the sources. */
export function flagFigures(
  ctx: ContextWith<"records" | "writer" | "redact">,
  text: string,
  sources: readonly string[],
  task = "",
): void {
  const sure = task.replace(FIGURE, (figure) =>
    ctx.run.records.get(keys.guess(amountOf(figure))) ? "" : figure,
  );
  const read = sure === task ? sources : sources.map((source) => source.replace(task, () => sure));
  const figures = unsourcedFigures(text, read).slice(0, MOST_FLAGGED);
  if (figures.length === 0) return;
  flag(
    ctx,
    `${ctx.agent.name} wrote ${figures.join("; ")}, which no result or input that it read holds. Check it.`,
  );
}
