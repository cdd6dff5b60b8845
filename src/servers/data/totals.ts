import { isAverage, isSubtotal } from "./labels.js";
import { type Note, rowList } from "./notes.js";
import { described, isEvent, isPresumed, isRemark, isRow, mayBeRemark, type Row } from "./rows.js";
import { dataRows, hasGrandTotal, searchTotals } from "./search.js";
import { advice, type Settings } from "./settings.js";
import { filled } from "./sheets.js";
import type { Entry, Match } from "./sums.js";
import type { Shortlist } from "./suspects.js";

/** Whether a row stays in the table, and why that may be wrong. */
interface Verdict {
  kept: boolean;
  doubt?: string;
}

export interface Totals {
  leftOut: Set<number>;
  notes: Note[];
  /** A total agrees with all the rows that were kept. */
  confirmed: boolean;
}

const titleOf = ({ line }: Row) => String(filled(line.cells)[0]).slice(0, 40);

/** Decides which rows are no data: totals at any level, above or below their rows, and remarks. */
export function findTotals(shortlist: Shortlist, settings: Settings): Totals {
  const entries = described(shortlist);
  const rows = entries.filter(isRow);
  const { found, sure, suspected } = searchTotals(entries, shortlist.complete);
  const left = dataRows(entries, found);
  // A labelled grand total shows which rows the file's author counts as data.
  const vouched = hasGrandTotal(found, left);
  const sizes = new Map<Row["shape"], number>();
  for (const { shape } of found.keys()) sizes.set(shape, (sizes.get(shape) ?? 0) + 1);
  // Payments, refunds and profits add up by design, so a sum alone takes no row out of the table.
  const totals = new Map(
    [...found].filter(([row, match]) => vouched || isMarked(row, match, (sizes.get(row.shape) ?? 0) > 1)),
  );
  const confirmed = hasGrandTotal(totals, dataRows(entries, totals));

  const verdicts = new Map<Row, Verdict>();
  const shapes = new Set(
    [...totals.keys()].flatMap((row) => (row.gaps || row.label !== "among" ? row.shape : [])),
  );
  const lastTotal = rows.findLast((row) => totals.get(row)?.side === "above" && !isSubtotal(titleOf(row)));
  const lastPlain = rows.findLastIndex((row) => row.rows > 0 && row.label !== "among" && !row.named);
  for (const [at, row] of rows.entries()) {
    const match = totals.get(row);
    const suspicion = found.get(row) ?? suspected.get(row);
    const before = rows[at - 1];
    if (match) {
      const certain = sure.has(row) || (confirmed && !(row.edge && match.whole));
      verdicts.set(row, {
        kept: false,
        doubt: certain ? undefined : `it is the sum of the rows ${match.side} it`,
      });
    } else if (row.rows === 0) {
      const followsGap = before !== undefined && verdicts.get(before)?.kept === false;
      const followsTotal = totals.size > 0 && (!before || followsGap);
      if (isRemark(row, followsTotal, row.apart || followsGap)) verdicts.set(row, { kept: false });
      else if (mayBeRemark(row)) verdicts.set(row, { kept: true, doubt: "it may be a remark" });
    } else if (isPresumed(row)) {
      verdicts.set(row, {
        kept: false,
        doubt: "it looks like one, though the other rows do not add up to it",
      });
    } else if (suspicion && !confirmed) {
      verdicts.set(row, { kept: true, doubt: `it is the sum of the rows ${suspicion.side} it` });
    } else if (
      (row.named && row.label === "alone") ||
      (row.label === "among" && row.group && !confirmed) ||
      (row.label === "among" &&
        (row.edge || at > Math.max(lastPlain, rows.length - 10)) &&
        isSized(row, entries, totals)) ||
      (row.shape && shapes.has(row.shape) && row.words.length > 0 && !row.ownDate)
    ) {
      verdicts.set(row, {
        kept: true,
        doubt: "it looks like a total, though the other rows do not add up to it",
      });
    } else if (row.edge === "last" && lastTotal && !row.line.hidden && found.get(lastTotal)?.whole) {
      verdicts.set(row, { kept: true, doubt: `it stands below the total in row ${lastTotal.line.row}` });
    } else if (row.edge && !shortlist.complete && !confirmed && isHalf(row, entries, totals)) {
      verdicts.set(row, {
        kept: true,
        doubt: "the other rows add up to twice as much, as they do with subtotals",
      });
    }
  }
  const notes = notesOn(verdicts, settings);
  if (shortlist.overflowed && [...totals.keys()].some((row) => !row.named)) {
    const text =
      "it has too many subtotals to check them all, so later ones may count as data. Export it without them.";
    notes.push({ doubt: "read", text });
  }
  const leftOut = [...verdicts].flatMap(([row, { kept }]) => (kept ? [] : row.line.row));
  return { leftOut: new Set(leftOut), notes, confirmed };
}

/** Whether a formula, a label or a gap bears out a row's sum. `repeated` says that others of its shape add up too. */
function isMarked(row: Row, { span }: Match, repeated: boolean): boolean {
  if (row.label === "alone" || row.line.details?.some((detail) => detail?.sums)) return true;
  if (row.label === "among") return span > 1 || repeated || row.group !== undefined;
  return !row.ownDate && (row.gaps || (row.label === "echo" && repeated));
}

/** Each of a row's figures, with the sum and the mean of the data in its column. */
function beside(row: Row, entries: Entry[], totals: Map<Row, Match>) {
  const others = entries.filter((entry) => entry !== row && !totals.has(entry as Row));
  const count = others.reduce((total, { rows }) => total + rows, 0);
  return [...row.values].flatMap((value, at) => {
    const sum = others.reduce((total, { values }) => total + (values[at] || 0), 0);
    return value && sum ? { value, sum, mean: sum / count } : [];
  });
}

function isHalf(row: Row, entries: Entry[], totals: Map<Row, Match>): boolean {
  if (isEvent(row, row.edge === "last" ? "above" : "below")) return false;
  return beside(row, entries, totals).some(({ value, sum }) => Math.abs(sum - 2 * value) < 0.005);
}

/** Whether a figure is about as large as the row's label says, which that of a customer called Total Wine is not. */
function isSized(row: Row, entries: Entry[], totals: Map<Row, Match>): boolean {
  // One other row is too few to be added up.
  if (dataRows(entries, totals) < 3) return false;
  return beside(row, entries, totals).some(
    ({ value, sum, mean }) => value / (row.words.some(isAverage) ? mean : sum) >= 0.4,
  );
}

/** One note for all the rows that share a verdict. */
function notesOn(verdicts: Map<Row, Verdict>, settings: Settings): Note[] {
  const groups = new Map<string, Verdict & { rows: [Row, ...Row[]] }>();
  for (const [row, verdict] of verdicts) {
    const key = JSON.stringify([verdict, !verdict.doubt && isSubtotal(titleOf(row))]);
    if (!groups.get(key)?.rows.push(row)) groups.set(key, { ...verdict, rows: [row] });
  }
  return [...groups.values()].map(({ kept, doubt, rows }): Note => {
    const [first, ...others] = rows;
    const subject = `row ${first.line.row} ("${titleOf(first)}")`;
    const alike =
      others.length > 0 ? ` The same goes for ${rowList(others.map(({ line }) => line.row))}.` : "";
    if (!doubt && isSubtotal(titleOf(first)))
      return { text: `row ${first.line.row} and any like it were left out as subtotals.` };
    if (!doubt) return { text: `${subject} was left out as a total or a remark.${alike}` };
    // A row's words still name it next week, when it has another number. `keep rows: all` would keep every row.
    const [word] = first.words;
    const name = word && /^(?!all$)[^,;，、"]{1,40}$/i.test(String(word)) ? word : first.line.row;
    const outcome = kept ? "was counted as data, but" : "was left out as a total, since";
    const fix = advice(settings, `skip rows: ${name}`, `keep rows: ${name}`);
    return {
      doubt: "read",
      text: `${subject} ${outcome} ${doubt}.${alike} Sums may be wrong. Check the file, and ${fix}.`,
    };
  });
}
