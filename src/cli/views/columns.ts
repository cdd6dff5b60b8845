import stringWidth from "string-width";

const GAP = "  ";
/** A longer cell pushes its own row along, rather than widening every row. */
const WIDEST_PADDING = 50;

const characters = new Intl.Segmenter();

/** One line cut to `width` columns of a terminal, in which a Chinese character takes two. */
export function fit(line: string, width: number): string {
  if (line.length * 2 <= width || stringWidth(line) <= width) return line;
  let kept = "";
  let room = width - 1;
  for (const { segment } of characters.segment(line)) {
    room -= stringWidth(segment);
    if (room < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** The last `height` rows of `text`, broken at `width` columns. */
export function lastRows(text: string, width: number, height: number): string[] {
  const rows: string[] = [];
  for (const line of text.replaceAll("\t", GAP).split("\n").slice(-Math.max(1, height))) {
    let [row, used] = ["", 0];
    for (const { segment } of characters.segment(line)) {
      const columns = stringWidth(segment);
      if (used + columns > width) {
        rows.push(row);
        [row, used] = ["", 0];
      }
      row += segment;
      used += columns;
    }
    rows.push(row);
  }
  return rows.slice(-Math.max(1, height));
}

/** Rows of one-line cells, in columns. */
export function table(rows: string[][], width = Number.POSITIVE_INFINITY): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.slice(0, -1).entries()) {
      widths[column] = Math.min(WIDEST_PADDING, Math.max(widths[column] ?? 0, stringWidth(cell)));
    }
  }
  const padded = (cell: string, column: number) => {
    const wanted = widths[column];
    return wanted ? cell + " ".repeat(Math.max(0, wanted - stringWidth(cell))) : cell;
  };
  return rows.map((row) => fit(row.map(padded).join(GAP).trimEnd(), width));
}

/** Each node under its parent, with the lines that lead to it. */
export function* branches<Node>(
  node: Node,
  childrenOf: (node: Node) => Node[],
  lead = "",
  below = "",
): Generator<[lead: string, node: Node]> {
  yield [lead, node];
  const children = childrenOf(node);
  for (const [index, child] of children.entries()) {
    const last = index === children.length - 1;
    yield* branches(child, childrenOf, below + (last ? "└─ " : "├─ "), below + (last ? "   " : "│  "));
  }
}
