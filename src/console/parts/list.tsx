import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.js";

const ROWS_AT_ONCE = 50;

interface LongListProps<T> {
  items: T[];
  class: string;
  /** How many are shown at first. */
  first?: number;
  children(item: T): ComponentChildren;
}

/** The first rows of a list, and more on request. */
export function LongList<T>(props: LongListProps<T>) {
  const [limit, setLimit] = useState(props.first ?? ROWS_AT_ONCE);
  const left = props.items.length - limit;
  return (
    <ul class={props.class}>
      {props.items.slice(0, limit).map((item) => props.children(item))}
      {left > 0 && (
        <li class="more">
          <button type="button" onClick={() => setLimit(Math.max(ROWS_AT_ONCE, limit * 4))}>
            Show more ({count(left)} left)
          </button>
        </li>
      )}
    </ul>
  );
}

interface FoldProps {
  summary: ComponentChildren;
  /** How it starts. */
  open?: boolean;
  children: ComponentChildren;
}

/** What it holds is laid out only while it is open. */
export function Fold({ summary, children, ...first }: FoldProps) {
  const [open, setOpen] = useState(first.open ?? false);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clip">{summary}</summary>
      {open && children}
    </details>
  );
}
