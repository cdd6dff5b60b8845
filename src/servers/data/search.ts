// Weighs the rows that add up against chance. Evidence is counted in digits: 3 is about one in a thousand.
import { isEvent, isPresumed, isRow, type Row } from "./rows.js";
import { type Entry, findSums, type Match, type Side } from "./sums.js";

/** With less than this, a row is data and nothing is said. A row inside the table is one of many, and needs more. */
const SUSPECT = { closing: 1, inside: 1.6 };
/** With this much, a row that closes the table is left out, though with a warning. */
const LIKELY = 2.2;
const SURE = 3;
const ROUNDS = 8;

type Found = Map<Row, Match>;

export interface Search {
  found: Found;
  /** The totals among them that chance does not explain. */
  sure: Set<Row>;
  /** Rows that add up, but are more likely data. */
  suspected: Found;
}

/** `complete` says that every row of the table is among the entries. */
export function searchTotals(entries: Entry[], complete: boolean): Search {
  const rows = entries.filter(isRow).filter((row) => row.rows > 0);
  const cleared = new Set<Row>();
  const suspected: Found = new Map();
  /** `plain` lets any row be a total of at least so many rows on one side. */
  const search = (plain?: { side: Side; span: number }) =>
    findSums(entries, isRow, {
      tries: (row) =>
        row.named || plain !== undefined || (!cleared.has(row) && Boolean(row.shape ?? row.edge)),
      excludes: (row) => row.rows > 0 && isPresumed(row),
      isLabelled: (row) => row.named,
      shapeOf: (row) => row.shape,
      accepts(row, match) {
        const { misses, evidence, span, side } = match;
        if (isEvent(row, side)) return false;
        if (row.label === "echo" && !row.gaps && span > (row.group?.[side] ?? 0)) return false;
        if (row.named || (misses === 0 && side === plain?.side && span >= plain.span)) return true;
        const isMarked = row.gaps || row.label === "among";
        const fits = misses === 0 || evidence >= (isMarked ? SUSPECT.closing : SURE);
        if (row.shape && !cleared.has(row)) return fits;
        return fits && span > 1 && closes(row, match) && (!cleared.has(row) || plain !== undefined);
      },
    });

  // A row that was taken for a total by chance spoils the sums around it, so the search is made again without it.
  let found = search();
  let weigh = scale(entries, found);
  for (let round = 0; round < ROUNDS; round++) {
    const weak = [...found].filter(([row, match]) => weigh(row) < (closes(row, match) ? LIKELY : SURE));
    if (weak.length === 0) break;
    // The weakest go first, since they may be what keeps the others from adding up.
    const least = weak.reduce((lowest, [row]) => Math.min(lowest, weigh(row)), Infinity);
    const shapes = new Set<Row["shape"]>();
    for (const [row, match] of weak) {
      if (weigh(row) > least && round < ROUNDS / 2) continue;
      if (weigh(row) >= (closes(row, match) ? SUSPECT.closing : SUSPECT.inside) || match.evidence > SURE + 1)
        suspected.set(row, match);
      cleared.add(row);
      if (!closes(row, match)) shapes.add(row.shape);
    }
    for (const row of rows) if (row.shape && shapes.has(row.shape) && !row.edge) cleared.add(row);
    found = search();
    weigh = scale(entries, found);
  }
  const sure = new Set([...found.keys()].filter((row) => weigh(row) >= SURE));
  let best = { found, sure, evidence: 0 };

  // Subtotals that look just like data are believed only when they divide the whole table among them.
  for (const side of complete ? (["above", "below"] as const) : []) {
    for (const span of [2, 1]) {
      const tried = search({ side, span });
      const added = [...tried].filter(([row]) => !found.has(row));
      for (const [row, match] of added) if (match.evidence > SURE + 1) suspected.set(row, match);
      const ordered = side === "above" ? rows : rows.toReversed();
      const closing = ordered[ordered.findLastIndex((row) => !tried.has(row)) + 1];
      const divides = closing && tried.get(closing)?.side === side && !tried.get(closing)?.whole;
      if (!divides || [...found.keys()].some((row) => !tried.has(row))) continue;
      if (added.every(([, match]) => match.span === 1) && added.length < dataRows(entries, tried)) continue;
      const evidence = evidenceOf(added) + 1.5 * added.filter(([row]) => row.named).length;
      if (evidence >= SUSPECT.inside) for (const [row, match] of added) suspected.set(row, match);
      if (evidence < LIKELY || evidence <= best.evidence) continue;
      best = { found: tried, sure: evidence > SURE + 1 ? new Set(tried.keys()) : sure, evidence };
    }
  }
  return { ...best, suspected };
}

/** How many rows with figures are left once the totals are taken away. */
export function dataRows(entries: Entry[], found: Found): number {
  const isData = (entry: Entry) => !isRow(entry) || !(found.has(entry) || isPresumed(entry));
  return entries.reduce((sum, entry) => sum + (isData(entry) ? entry.rows : 0), 0);
}

/** Whether a labelled total at one end of the table adds up exactly so many rows, and there are no others. */
export function hasGrandTotal(found: Found, rows: number): boolean {
  return [...found].some(
    ([row, { whole, span }]) => whole && span === rows && row.named && (row.inFooter || row.edge),
  );
}

/** Whether a row stands at one end of the table and adds up all the others. */
function closes(row: Row, { whole, side }: Match): boolean {
  return whole && row.edge === (side === "above" ? "last" : "first");
}

/** Each further row had several tries at adding up, so it counts for a little less. A label that they share adds to it. */
function evidenceOf(sums: [Row, Match][]): number {
  const labels = new Set(sums.map(([{ words }]) => words.join()));
  const repeated = sums.filter(([, { span }]) => span > 1).length > 1 && labels.size === 1 && !labels.has("");
  return sums.reduce((sum, [, { evidence }]) => sum + evidence - 0.3, 0.3) + (repeated ? 1 : 0);
}

/** Gives the evidence that a row is a total: its own, or that of all the rows of its shape, and that of its looks. */
function scale(entries: Entry[], found: Found): (row: Row) => number {
  const rows = entries.filter(isRow).filter((row) => row.rows > 0);
  const left = dataRows(entries, found);
  const confirmed = hasGrandTotal(found, left);
  /** The most evidence that the rows of a shape can have. */
  const limits = new Map<Row["shape"], number>();
  const members = new Map<Row["shape"], Row[]>();
  for (const row of rows) if (row.shape && !members.get(row.shape)?.push(row)) members.set(row.shape, [row]);
  const byShape = new Map<Row["shape"], number>();
  for (const [shape, alike] of members) {
    const sums = alike.flatMap((row): [Row, Match][] =>
      found.has(row) ? [[row, found.get(row) as Match]] : [],
    );
    const labelled = sums.filter(([row, { span }]) => row.label && (span > 1 || sums.length > 1));
    // Rows that only repeat a neighbour, as a product's variants do, raise a doubt if every row has such a twin.
    const repeats = sums.every(([row, { span }]) => span === 1 && (row.label ?? "echo") === "echo");
    const isOdd = sums.length >= left || alike.every((row) => row.words.length === 0);
    if (repeats && !confirmed) limits.set(shape, isOdd ? SUSPECT.inside : 0);
    // Each row of the shape that does not add up speaks against it.
    byShape.set(shape, evidenceOf(sums) + 1.5 * labelled.length - (alike.length - sums.length));
  }
  const hasNames = rows.some((row) => row.words.length > 0);
  return (row) => {
    if (row.named) return Infinity;
    const match = found.get(row) as Match;
    const shared = byShape.get(row.shape) ?? -Infinity;
    const looks = !row.gaps ? 0 : row.words.length === 0 && hasNames ? 2.2 : 0.7;
    // Tables are often sorted from the largest figure down, so the first row needs more.
    const own = closes(row, match) ? match.evidence - (row.edge === "first" ? 0.5 : 0) : -Infinity;
    return Math.min(Math.max(shared + looks, own), limits.get(row.shape) ?? Infinity);
  };
}
