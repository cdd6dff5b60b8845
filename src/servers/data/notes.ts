import type { Usage, Use } from "./sql.js";

/** Something that a reader of a file's figures should know. */
export interface Note {
  text: string;
  /**
   * When a figure may be wrong because of it: whenever the table or column is `read`, or only when the column is
   * used in one of the ways listed. A note without a doubt only says what was done, and never becomes a warning.
   */
  doubt?: "read" | Use[];
  /** The column that it concerns, if not all. */
  column?: string;
}

export interface TableNote extends Note {
  table: string;
  /** The doubt is lifted for a query that reads this other table too. */
  unless?: string;
}

/** The notes to show, and the warnings among them: the doubts that touch the query, if there is one. */
export function sortNotes(notes: TableNote[], query?: Usage): { notes: string[]; warnings: string[] } {
  const warns = ({ doubt, table, column, unless }: TableNote) => {
    if (!doubt || !query?.names(table) || (unless && query.names(unless))) return false;
    return !column || (doubt === "read" ? query.reads(column) : doubt.some((use) => query.uses(column, use)));
  };
  const warnings = notes.filter(warns);
  const remarks = notes.filter((note) => !Array.isArray(note.doubt) && !(query && note.unless));
  const texts = (some: Note[]) => [...new Set(some.map(({ text }) => text))];
  return { notes: texts([...warnings, ...remarks]), warnings: texts(warnings) };
}

/** A cell as a message quotes it. */
export function cited(cell: string | number, row: number): string {
  return `"${String(cell).slice(0, 40)}" in row ${row}`;
}

/** `row 4`, `rows 4 and 9`, or the first few of many. */
export function rowList(rows: number[]): string {
  if (rows.length === 1) return `row ${rows[0]}`;
  if (rows.length > 5) return `rows ${rows.slice(0, 4).join(", ")} and ${rows.length - 4} more`;
  return `rows ${rows.slice(0, -1).join(", ")} and ${rows.at(-1)}`;
}
