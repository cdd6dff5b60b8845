import type { Pending } from "../../core/run.js";

/** One call of an item. */
export type Row = NonNullable<Pending["items"]>[number];

/** A batch's calls, or else the item as its only one. */
export const rowsOf = ({ items, id, step, args = {}, files }: Pending): Row[] =>
  items ?? [{ id, step, args, files }];
