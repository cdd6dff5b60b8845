/**
 * One row, or a stretch of ordinary rows added up. Each column has two values, side by side: one for either
 * decimal mark, since the mark is not known yet. A row's value is NaN where it has no figure.
 */
export interface Entry {
  values: Float64Array;
  /** How many rows with figures it stands for. */
  rows: number;
  /** An empty row stands above it. */
  apart?: boolean;
}

/** How a row adds up the rows on one side of it. */
export interface Match {
  /** How many rows it adds up, and whether they are all the rows on that side. */
  span: number;
  whole: boolean;
  side: Side;
  /** How many of its figures are no such sum, and no rate or average either. */
  misses: number;
  /** Roughly, chance would give this once in ten to the power of `evidence`. */
  evidence: number;
}

export type Side = "above" | "below";

export interface Judge<Row> {
  /** Whether a row is worth trying at all. */
  tries(row: Row): boolean;
  /** Whether a row is a total, given that it adds up in this way. */
  accepts(row: Row, match: Match): boolean;
  /** Whether a row is no data even if it does not add up. */
  excludes(row: Row): boolean;
  /** Whether its words allow for rounding, and for an average in place of a sum. */
  isLabelled(row: Row): boolean;
  /** Rows of one shape may add up the rows between them. */
  shapeOf(row: Row): string | undefined;
}

/** Subtotals may be nested this deep. */
const LEVELS = 4;

class Run {
  readonly sums: Float64Array;
  rows = 0;

  constructor(size: number) {
    this.sums = new Float64Array(size);
  }

  add({ values, rows }: Entry): void {
    for (let at = 0; at < values.length; at++) this.sums[at] = (this.sums[at] ?? 0) + (values[at] || 0);
    this.rows += rows;
  }

  /** What has been added since this run stood at `earlier`, or else a copy of it. */
  since(earlier?: Run): Run {
    const run = new Run(this.sums.length);
    run.sums.set(this.sums.map((sum, at) => sum - (earlier?.sums[at] ?? 0)));
    run.rows = this.rows - (earlier?.rows ?? 0);
    return run;
  }

  clear(): void {
    this.sums.fill(0);
    this.rows = 0;
  }
}

/** Finds the rows that add up the rows above or below them. `isRow` tells the entries that may be totals. */
export function findSums<Row extends Entry>(
  entries: Entry[],
  isRow: (entry: Entry) => entry is Row,
  judge: Judge<Row>,
): Map<Row, Match> {
  const found = new Map<Row, Match>();
  const steps = stepsOf(entries);
  // A grand total at the end adds up only once the subtotals that head their groups are known.
  for (const side of ["above", "below", "above"] as const) sweep(entries, isRow, judge, side, steps, found);
  return found;
}

function sweep<Row extends Entry>(
  entries: Entry[],
  isRow: (entry: Entry) => entry is Row,
  judge: Judge<Row>,
  side: Side,
  steps: number[],
  found: Map<Row, Match>,
): void {
  const newRun = () => new Run(entries[0]?.values.length ?? 0);
  // The rows since the last total of each level, since the last heading or empty row, and since the start.
  const [levels, block, all] = [Array.from({ length: LEVELS }, newRun), newRun(), newRun()];
  // Where `all` stood after the latest row of each shape, and after the first row, which may be a grand total.
  const afterShape = new Map<string | undefined, Run>();
  let afterFirst: Run | undefined;
  let previous: Entry | undefined;
  for (const entry of side === "above" ? entries : entries.toReversed()) {
    const row = isRow(entry) ? entry : undefined;
    const shape = row && judge.shapeOf(row);
    let level = -1;
    if (row && row.rows > 0 && judge.tries(row)) {
      const stretches = [afterShape.get(shape), afterFirst].flatMap((start) =>
        start ? all.since(start) : [],
      );
      level = [...levels, all, block, ...stretches].findIndex((run) => {
        const sums = run.rows > 0 && compare(row, run, steps, judge.isLabelled(row));
        const match = sums && { ...sums, span: run.rows, whole: run.rows === all.rows, side };
        if (!match || !judge.accepts(row, match)) return false;
        if ((found.get(row)?.span ?? 0) <= match.span) found.set(row, match);
        return true;
      });
    }
    if (row && (found.has(row) || judge.excludes(row))) {
      for (const run of [...levels.slice(0, level < 0 || level > LEVELS ? 1 : level + 1), block]) run.clear();
    } else {
      if (entry.rows === 0 || (side === "above" ? entry : previous)?.apart) block.clear();
      for (const run of [...levels, block, all]) run.add(entry);
      previous = entry;
    }
    if (shape) afterShape.set(shape, all.since());
    if (entry.rows > 0) afterFirst ??= all.since();
  }
}

/** The largest step of which all of a column's figures are multiples, such as 50 for 100, 350 and 500. */
function stepsOf(entries: Entry[]): number[] {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  const hundredths = (value = 0) => (Number.isFinite(value) ? Math.round(Math.abs(value) * 100) : 0);
  return Array.from(
    entries[0]?.values ?? [],
    (_, at) => (entries.reduce((step, { values }) => divisor(hundredths(values[at]), step), 0) || 1) / 100,
  );
}

function compare({ values }: Entry, { sums, rows }: Run, steps: number[], labelled: boolean) {
  // Each figure that was rounded for display moves its total by up to half a cent.
  const rounding = labelled ? Math.min(0.005 * (rows + 1), 0.05) : 0.001;
  const agrees = (at: number) => {
    const [value, sum] = [values[at] ?? Number.NaN, sums[at] ?? 0];
    const slack = Math.min(rounding, Math.abs(value) / 1000) + Math.abs(value) * 1e-11 + 1e-9;
    return Math.abs(value - sum) <= slack || (labelled && Math.abs(value - sum / rows) <= slack);
  };
  // A total's margin or average price is no sum, so it speaks neither for the row nor against it.
  const isRate = (at: number) => {
    const [value, mean] = [values[at] ?? Number.NaN, (sums[at] ?? 0) / rows];
    const slack = Math.min((steps[at] ?? 0) / 2, Math.abs(value) / 100);
    return value !== 0 && (Math.abs(value) < 1 || Math.abs(value - mean) <= slack);
  };
  let [hits, misses, zeros, digits] = [0, 0, 0, 0];
  for (let column = 0; column < values.length; column += 2) {
    if (Number.isNaN(values[column]) && Number.isNaN(values[column + 1])) continue;
    const at = agrees(column) ? column : agrees(column + 1) ? column + 1 : undefined;
    if (at === undefined) misses += Number(!isRate(column) && !isRate(column + 1));
    else if (values[at] === 0) zeros++;
    else {
      hits++;
      digits = Math.max(digits, Math.log10(Math.abs(values[at] ?? 0) / (steps[at] ?? 1)));
    }
  }
  // Debits and credits may add up to nothing, but so does any column of zeros.
  if (hits === 0 && !(labelled && zeros > 0 && misses === 0)) return undefined;
  // Equal neighbours are common whatever their digits, while an ordinary row is seldom as large as a long sum.
  const strength = rows === 1 ? Math.min(digits, 1) / 2 : digits + Math.min(0.75 * (rows - 2), 3);
  // A second column tells little, since amounts often follow quantities.
  return { misses, evidence: strength + (hits > 1 ? 0.2 : 0) - misses };
}
