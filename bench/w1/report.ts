import { availableParallelism, cpus, loadavg } from "node:os";

export type Cell = string | number | undefined;

const written = (cell: Cell) =>
  typeof cell === "number"
    ? cell.toLocaleString("en", { maximumFractionDigits: Math.abs(cell) < 100 ? 1 : 0 })
    : (cell ?? "–");

export const times = (ratio: number): string => `${ratio.toFixed(2)}×`;

export function printMachine(): void {
  const cores = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(`Node ${process.version}, ${cores}, load ${loadavg()[0]?.toFixed(1)}`);
}

/** In Markdown. The first row is the heading. */
export function printTable(title: string, rows: Cell[][]): void {
  const cells = rows.map((row) => row.map(written));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.max(...cells.map((row) => row[column]?.length ?? 0)),
  );
  const line = (row: string[]) =>
    `| ${widths.map((width, at) => (row[at] ?? "")[at === 0 ? "padEnd" : "padStart"](width)).join(" | ")} |`;
  const rule = widths.map((width, at) => (at === 0 ? "-".repeat(width) : ":".padStart(width, "-")));
  console.log(`\n## ${title}\n\n${cells.toSpliced(1, 0, rule).map(line).join("\n")}\n`);
}

/** A missed target makes the command exit with 1. */
export function printTarget(target: string, measured: Cell, met: boolean): void {
  console.log(`- ${target}: ${written(measured)}, ${met ? "met" : "MISSED"}`);
  if (!met) process.exitCode = 1;
}

/** The names on the command line, or else all of them. */
export function chosen<T>(parts: Record<string, T>): T[] {
  const names = process.argv.slice(2);
  if (names.length === 0) return Object.values(parts);
  return names.map((name) => {
    if (Object.hasOwn(parts, name)) return parts[name] as T;
    console.error(`There is no "${name}". Choose among ${Object.keys(parts).join(", ")}.`);
    return process.exit(2);
  });
}
