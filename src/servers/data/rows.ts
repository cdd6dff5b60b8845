// What a row's looks say of it: its words, its gaps and its place.
import { dateOf } from "./dates.js";
import type { Figure } from "./figures.js";
import { isSubtotal, labelIn } from "./labels.js";
import { type Cell, filled, type Line } from "./sheets.js";
import type { Entry, Side } from "./sums.js";
import type { Shortlist, Suspect } from "./suspects.js";

/** A suspect, with what can be said of it once the whole table has been seen. */
export interface Row extends Suspect {
  label: ReturnType<typeof labelIn> | "echo";
  /** If its name is a group's name and one more word, how many rows of that group stand on each side of it. */
  group: Record<Side, number> | undefined;
  /** If it has a date and no word for a total, whether that date differs from its neighbour's on each side. */
  ownDate: Record<Side, boolean> | undefined;
  /** It is empty where the rows are usually filled. */
  gaps: boolean;
  /** It calls itself a total, in words or by its formula. */
  named: boolean;
  /** Rows with gaps or a label are judged together with the others of their shape. */
  shape: string | undefined;
  /** It is the first or the last row with figures. */
  edge: "first" | "last" | undefined;
  /** Nothing but other such rows stands between it and the end. */
  inFooter: boolean;
}

export const isRow = (entry: Entry): entry is Row => "line" in entry;

/** The shortlist, with each suspect made a `Row`. */
export function described(shortlist: Shortlist): Entry[] {
  const counted = shortlist.entries.filter(({ rows }) => rows > 0);
  const dated = shortlist.entries.flatMap((entry) => {
    const date = "line" in entry && entry.rows > 0 && entry.words.find(isDate);
    return date ? { entry, date } : [];
  });
  const ownDates = new Map<Entry, Row["ownDate"]>(
    dated.map(({ entry, date }, at) => [
      entry,
      { above: date !== dated[at - 1]?.date, below: date !== dated[at + 1]?.date },
    ]),
  );
  const entries = shortlist.entries.map((entry, at): Entry | Row => {
    if (!("line" in entry)) return entry;
    const { line, figures, words } = entry;
    const group = groupOf(entry, at, shortlist.entries);
    const known = labelIn(words);
    const label: Row["label"] = known ?? (group && "echo");
    const ownDate = known ? undefined : ownDates.get(entry);
    const gaps = shortlist.hasGaps(line.cells);
    const named =
      line.details?.some((detail) => detail?.sums) ||
      (label === "alone" ? gaps || words.length <= 2 : label === "among" && gaps && words.length === 1);
    const edge: Row["edge"] = entry === counted.at(-1) ? "last" : entry === counted[0] ? "first" : undefined;
    const shape = gaps || label ? shapeOf(line, figures, label) : undefined;
    return { ...entry, label, group, ownDate, gaps, named, shape, edge, inFooter: false };
  });
  for (const entry of entries.slice(1).slice(-10).reverse()) {
    if (!isRow(entry) || !(entry.gaps || entry.named || entry.rows === 0 || isCaption(entry.words[0]))) break;
    entry.inFooter = true;
  }
  return entries;
}

const isDate = (cell: Cell) => Boolean(dateOf(String(cell), true) ?? dateOf(String(cell), false));

/** In any language, a spreadsheet names a subtotal by adding a word to the name of the group beside it. */
function groupOf({ words, line }: Suspect, at: number, entries: Shortlist["entries"]): Row["group"] {
  const [word = ""] = words;
  if (words.length !== 1 || !String(word).includes(" ")) return undefined;
  const names = [/ \S+$/, /^\S+ /].map((end) => String(word).replace(end, ""));
  const column = line.cells.indexOf(word);
  const count = (step: number) => {
    let [rows, named] = [0, false];
    for (let next = at + step, entry = entries[next]; entry; next += step, entry = entries[next]) {
      if ("line" in entry) {
        if (entry.words.some((each) => names.includes(String(each)))) named = true;
        // A group may be named on its first row alone.
        else if ((entry.line.cells[column] ?? "") !== "") break;
      }
      rows += entry.rows;
    }
    return named ? rows : 0;
  };
  const group = { above: count(-1), below: count(1) };
  return group.above + group.below > 0 ? group : undefined;
}

/** A row with a date of its own is an event, such as a payment, even if it equals the rows on that side. */
export function isEvent({ ownDate, gaps, words, named }: Row, side: Side): boolean {
  return Boolean(ownDate?.[side]) && !named && (!gaps || words.length > 1);
}

function shapeOf({ cells }: Line, figures: (Figure | undefined)[], label: Row["label"]): string {
  return `${label && label !== "echo" ? "labelled " : (label ?? "")}${figures.map((figure, at) => (figure ? "9" : (cells[at] ?? "") === "" ? "_" : "a")).join("")}`;
}

const isCaption = (cell: Cell | undefined) => /[:：]$/.test(String(cell));

/** A row that is no data by its looks alone: a labelled total, a figure under its column, or `Rows: 12` at the end. */
export function isPresumed(row: Row): boolean {
  const { line, words, figures, gaps, inFooter } = row;
  if (row.named && row.label === "alone" && (gaps || isSubtotal(words[0] ?? ""))) return true;
  if (line.details?.some((detail) => detail?.sums) && gaps) return true;
  if (!inFooter) return false;
  if (words.length > 0) return row.named || (words.length === 1 && isCaption(words[0]));
  return line.cells[0] === "" && figures.length > 2 && filled(line.cells).length <= figures.length / 2;
}

/**
 * A row without figures that is a closing remark, a total that was never calculated, or the heading of a group.
 * `setOff` says that an empty row or another remark stands above it.
 */
export function isRemark(row: Row, followsTotal: boolean, setOff: boolean): boolean {
  const { words, figures, line, inFooter } = row;
  if (line.details?.some((detail) => detail?.sums)) return true;
  if (figures.length < 2 || !(row.gaps || followsTotal)) return false;
  if (words.length > 1) return inFooter && (followsTotal || (words.length === 2 && isCaption(words[0])));
  if (followsTotal || row.label === "alone") return true;
  return inFooter && (setOff ? /[\s:：]|^```$/ : /[:：]|^```$/).test(String(words[0]));
}

/** A lone cell at the end that has three words or more, or that lacks the separators of a row. */
export function mayBeRemark({ words, figures, line, inFooter, gaps }: Row): boolean {
  const length = String(words[0]).split(" ").length;
  return inFooter && gaps && words.length === 1 && length > (line.cells.length < figures.length ? 1 : 2);
}
