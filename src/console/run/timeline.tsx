import { ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import type { TreeNode } from "../../core/tree.js";
import { runLink } from "../address.js";
import { count, duration } from "../format.js";
import { Status, toneOf } from "../parts/status.js";
import type { History } from "./history.js";

const ROWS_AT_ONCE = 50;
/** A `forEach` of more items than this starts closed. */
const FEW = 10;

interface TimelineProps {
  runId: string;
  history: History;
  chosen?: TreeNode;
}

export function Timeline(props: TimelineProps) {
  const { tree, pauses } = props.history;
  if (!tree.root) return <p class="padded muted">No step has started.</p>;
  return (
    <>
      <ul class="timeline">
        <Row {...props} node={tree.root} depth={0} total={Math.max(1, props.history.worked())} />
      </ul>
      {pauses.length > 0 && (
        <small class="legend">
          <i class="pause" /> Stood still for{" "}
          {duration(pauses.reduce((sum, { from, to }) => sum + to - from, 0))}, which the bars leave out.
        </small>
      )}
    </>
  );
}

function holds(node: TreeNode, inner?: TreeNode): boolean {
  return inner !== undefined && (inner === node || holds(node, inner.parent));
}

/** A step that is one call says all that the call would, and a long list matters only where it went wrong. */
function opensItself(node: TreeNode, chosen?: TreeNode): boolean {
  if (holds(node, chosen?.parent)) return true;
  if (node.kind === "tool" || node.kind === "prompt") return node.children.length > 1 && node.attempts > 1;
  if (node.kind === "forEach" && node.children.length > FEW) return node.status === "failed";
  return node.parent?.kind !== "forEach" || node.status === "failed";
}

function Row(props: TimelineProps & { node: TreeNode; depth: number; total: number }) {
  const { runId, history, chosen, node, depth, total } = props;
  const [toggled, setToggled] = useState<boolean>();
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const open = node.children.length > 0 && (toggled ?? opensItself(node, chosen));
  const failed = new Set(node.children.filter(({ status }) => status === "failed").slice(0, limit));
  const inSight = (child: TreeNode, index: number) =>
    index < limit || failed.has(child) || holds(child, chosen);
  const shown = open ? node.children.filter(inSight) : [];
  const { start, length } = history.span(node);
  const percent = (ms: number) => `${Math.min(100, (100 * ms) / total)}%`;
  return (
    <li>
      <div class={`row ${node === chosen ? "chosen" : ""}`} style={{ "--depth": depth }}>
        <div class="name">
          <button
            type="button"
            aria-label={`Steps of ${nameOf(node)}`}
            aria-expanded={open}
            disabled={node.children.length === 0}
            onClick={() => setToggled(!open)}
          >
            <ChevronRight />
          </button>
          <Status status={node.status} bare />
          <a href={runLink(runId, { step: node.id })} aria-current={node === chosen}>
            <span class={node.kind === "agent" ? "strong" : undefined}>{nameOf(node)}</span>
            <small>
              {[roleOf(node), node.attempts > 1 && `try ${node.attempts}`].filter(Boolean).join(" · ")}
            </small>
          </a>
        </div>
        <div class="track">
          <i
            class={`bar ${toneOf(node.status)} ${node.kind.split(" ")[0]}`}
            style={{ left: percent(start), width: percent(length) }}
          />
          {history.pauses.map(({ from }) => (
            <i key={from} class="pause" style={{ left: percent(history.worked(from)) }} />
          ))}
        </div>
        <small class="figure">{node.keptFrom ? "–" : duration(length)}</small>
      </div>
      {open && (
        <ul>
          {shown.map((child) => (
            <Row key={child.id} {...props} node={child} depth={depth + 1} />
          ))}
          {shown.length < node.children.length && (
            <li class="more">
              <button type="button" onClick={() => setLimit(limit * 4)}>
                Show more of {count(node.children.length)}
              </button>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}

/** An agent's row goes by the agent, so that the tree reads as the organisation does. */
export const nameOf = ({ kind, agent, label }: TreeNode): string => (kind === "agent" ? agent : label);

function progressOf({ children, items = children.length }: TreeNode): string {
  const done = children.filter(({ status }) => status === "succeeded" || status === "skipped").length;
  if (children.length < items) return `${count(children.length)} of ${count(items)} started`;
  return done < items ? `${count(done)} of ${count(items)} done` : `for each of ${count(items)}`;
}

function roleOf(node: TreeNode): string {
  const { kind, agent, label, keptFrom } = node;
  if (keptFrom) return "kept from the earlier run";
  if (kind === "forEach") return progressOf(node);
  if (kind === "agent") return label === agent ? "" : label;
  return kind.replace(" call", "");
}
