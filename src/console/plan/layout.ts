import type { Box } from "../../core/diagram.js";

/** A step, or the room through which an arrow passes a row on its way down. */
export interface Cell {
  key: string;
  box?: Box;
  /** The cells of the row above that lead to it. */
  from: string[];
}

/** Rows from the top down, such that every arrow goes from one row to the next. */
export function rowsOf(boxes: Box[]): Cell[][] {
  const depths = new Map<string, number>();
  const depthOf = (path: string) => depths.get(path) ?? 0;
  for (const { path, after } of boxes) depths.set(path, Math.max(-1, ...after.map(depthOf)) + 1);

  const rows: Map<string, Cell>[] = [];
  function place(depth: number, cell: Cell): string {
    rows[depth] = (rows[depth] ?? new Map<string, Cell>()).set(cell.key, cell);
    return cell.key;
  }
  for (const box of boxes) {
    const from = box.after.map((source) => {
      let key = source;
      for (let depth = depthOf(source) + 1; depth < depthOf(box.path); depth++)
        key = place(depth, { key: `${source} ${depth}`, from: [key] });
      return key;
    });
    place(depthOf(box.path), { key: box.path, box, from });
  }

  // A cell stands under the middle of those that lead to it, which keeps most arrows from crossing.
  const columns = new Map<string, number>();
  const middle = ({ from }: Cell) =>
    from.reduce((sum, key) => sum + (columns.get(key) ?? 0), 0) / (from.length || 1);
  return rows.map((row) => {
    const cells = [...row.values()].sort((a, b) => middle(a) - middle(b));
    for (const [column, { key }] of cells.entries()) columns.set(key, column);
    return cells;
  });
}
