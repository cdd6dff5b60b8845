import type { TreeNode } from "../../core/tree.js";
import { branches, fit } from "./columns.js";
import { duration, oneLine } from "./words.js";

type Status = TreeNode["status"];

const MARKS: Record<Status, string> = {
  running: "●",
  succeeded: "✓",
  failed: "✗",
  waiting: "?",
  skipped: "-",
  blocked: "⊘",
  interrupted: "■",
};

/** The children that are kept when not all fit: the lowest numbers. */
const URGENCY: Record<Status, number> = {
  failed: 0,
  running: 1,
  waiting: 2,
  interrupted: 3,
  blocked: 4,
  succeeded: 5,
  skipped: 6,
};

/** How much is drawn, from all to least: the children of one node, and how deep finished work stays open. */
const DETAILS = [
  { children: 200, items: 10, openDepth: Number.POSITIVE_INFINITY },
  { children: 12, items: 5, openDepth: 3 },
  { children: 12, items: 5, openDepth: 2 },
  { children: 8, items: 3, openDepth: 1 },
  { children: 3, items: 2, openDepth: 1 },
  { children: 1, items: 1, openDepth: 1 },
];

export interface TreeStyle {
  width: number;
  height?: number;
  /** Gives a status's mark its colour or motion. It must stay one column wide. */
  paint?(status: Status, mark: string): string;
}

/** A node, or the words that stand for those left out. */
type Row = TreeNode | string;

const depthOf = (node: TreeNode): number => (node.parent ? depthOf(node.parent) + 1 : 0);

function tally(nodes: TreeNode[]): string {
  const counts = new Map<Status, number>();
  for (const { status } of nodes) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, number]) => `${number} ${status}`).join(", ");
}

function childrenAt(detail: (typeof DETAILS)[number]) {
  return (node: Row): Row[] => {
    if (typeof node === "string") return [];
    if (node.status === "succeeded" && depthOf(node) >= detail.openDepth) return [];
    const only = node.children.length === 1 ? node.children[0] : undefined;
    if (node.kind === "tool" && only?.kind === "tool call" && !only.progress) return [];
    const most = node.kind === "forEach" ? detail.items : detail.children;
    if (node.children.length <= most + 1) return node.children;
    const ranked = node.children.toSorted((a, b) => URGENCY[a.status] - URGENCY[b.status]);
    const kept = new Set(ranked.slice(0, most));
    return [...node.children.filter((child) => kept.has(child)), `… and ${tally(ranked.slice(most))}`];
  };
}

function nameOf({ kind, label, agent, parent }: TreeNode): string {
  if (kind === "model call") return `model: ${label}`;
  return agent === parent?.agent || agent === label ? label : `${label} (${agent})`;
}

function describe(node: TreeNode): string {
  const { status, error, children, attempts, startedAt, finishedAt } = node;
  const took = duration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
  const state = status === "running" || status === "succeeded" || status === "failed" ? took : status;
  // A failure is told where it began, and not again at each level above.
  const cause = children.some((child) => child.error?.message === error?.message)
    ? undefined
    : error?.message;
  const detail = cause ?? (status === "running" ? node.progress : undefined) ?? node.brief ?? "";
  return [nameOf(node), state, attempts > 1 ? `try ${attempts}` : "", detail]
    .map((part) => oneLine(part))
    .filter(Boolean)
    .join("  ");
}

/** A run's steps and calls. To fit `height`, finished work is folded first. */
export function treeLines(
  root: TreeNode,
  { width, height = Number.POSITIVE_INFINITY, paint }: TreeStyle,
): string[] {
  let rows: [string, Row][] = [];
  for (const detail of DETAILS) {
    rows = [...branches<Row>(root, childrenAt(detail))];
    if (rows.length <= height) break;
  }
  if (rows.length > height) rows = [...rows.slice(0, Math.max(0, height - 1)), ["", "…"]];
  return rows.map(([lead, row]) => {
    if (typeof row === "string") return fit(lead + row, width);
    const mark = MARKS[row.status];
    const line = fit(`${lead}${mark} ${describe(row)}`, width);
    return paint ? line.replace(mark, paint(row.status, mark)) : line;
  });
}
