export type Row = Record<string, unknown>;

/** A value as one line of Markdown that shows it as it is, whatever marks it holds. */
export function markdownText(value: unknown): string {
  const text = value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
  return text
    .replace(/[\\|*`[<~]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/[\r\n]+/g, " ");
}

/** An address that is the whole value hides nothing, and an escape would break it as a link. */
export const isAddress = (text: string) => /^https?:\/\/[^\s\\*`<>[\]|]+$/.test(text);

/** Any other address that needs escapes is kept from becoming a link, in which they would show. */
function cellText(value: unknown): string {
  if (typeof value === "string" && isAddress(value)) return value;
  return markdownText(value).replace(/\S+/g, (word) =>
    word.includes("\\") ? word.replace(/:(?=\/\/)|(?<=www)\./gi, "\\$&") : word,
  );
}

/** Columns of numbers are aligned right. `show` may reword a cell before it is escaped. */
export function markdownTable(
  columns: string[],
  rows: Row[],
  show: (value: unknown, column: string) => unknown = (value) => value,
): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const isNumeric = (column: string) =>
    rows.some((row) => typeof row[column] === "number") &&
    rows.every((row) => typeof (row[column] ?? 0) === "number");
  return [
    line(columns.map(markdownText)),
    line(columns.map((column) => (isNumeric(column) ? "---:" : "---"))),
    ...rows.map((row) => line(columns.map((column) => cellText(show(row[column], column))))),
  ].join("\n");
}
