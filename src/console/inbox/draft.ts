import type { JsonObject } from "../../core/json.js";
import type { Decision } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { keep, kept, useKept } from "../kept.js";
import { type Row, rowsOf } from "./rows.js";

/** What a person has chosen for the calls of one run. All of it goes by a call's id, since numbers shift. */
interface Choices {
  /** The step of each call that is left out. */
  out: Record<string, string>;
  edits: Record<string, JsonObject>;
  /** The form that is open, under the id of the call that it is for. */
  forms: Record<string, FormName>;
}

type FormName = "edit" | "revise" | "reject";

const NONE: Choices = { out: {}, edits: {}, forms: {} };

const without = <T>(all: Record<string, T>, ids: Set<string>) =>
  Object.fromEntries(Object.entries(all).filter(([id]) => !ids.has(id)));

/** The key under which the text of one of an item's forms is kept. */
export const textKey = (form: string, id: string): string => `${form}:${id}`;

export type Draft = ReturnType<typeof useDraft>;

/** What has been chosen on a card and not yet sent. */
export function useDraft(item: InboxItem) {
  const key = `choices:${item.run.id}`;
  const [{ out, edits, forms }] = useKept(key, NONE);
  function change(changed: (now: Choices) => Partial<Choices>): void {
    const now = kept<Choices>(key) ?? NONE;
    const next = { ...now, ...changed(now) };
    keep(key, Object.values(next).some((part) => Object.keys(part).length > 0) ? next : undefined);
  }
  const rows = rowsOf(item);
  const ids = new Set(rows.map(({ id }) => id));
  // A call that is redrafted comes back in the same step with a new id, and must stay out.
  const earlier = new Map(Object.entries(without(out, ids)).map(([id, step]) => [step, id]));
  const marksOf = (some: Row[]) => new Set(some.flatMap(({ id, step }) => [id, earlier.get(step) ?? id]));
  const isOut = ({ id, step }: Row) => id in out || earlier.has(step);
  const formRow = rows.find(({ id }) => id in forms);
  const form = formRow && { name: forms[formRow.id] as FormName, row: formRow };

  function unsent(): string | undefined {
    if (form?.name === "edit" || rows.some(({ id }) => id in edits)) return "Your edit was not used.";
    if (form?.name === "revise") return "The change that you were asking for was not used.";
    if (rows.some(isOut)) return "Your choice of what to leave out was not used.";
    return kept(textKey("answer", item.id)) ? "Your answer was not used." : undefined;
  }

  return {
    rows,
    form,
    isOut,
    unsent,
    editOf: ({ id }: Row): JsonObject | undefined => edits[id],
    include: (some: Row[], included: boolean) =>
      change((now) => ({
        out: included
          ? without(now.out, marksOf(some))
          : { ...now.out, ...Object.fromEntries(some.map(({ id, step }) => [id, step])) },
      })),
    edit: ({ id }: Row, args?: JsonObject) =>
      change((now) => ({ edits: { ...without(now.edits, new Set([id])), ...(args && { [id]: args }) } })),
    open: (name: FormName, { id } = rows[0] as Row) =>
      change((now) => ({ forms: { ...without(now.forms, ids), [id]: name } })),
    close() {
      if (form) keep(textKey(form.name, form.row.id), undefined);
      change((now) => ({ forms: without(now.forms, ids) }));
    },
    spend: ({ action }: Decision) =>
      change((now) => ({
        out: action === "revise" ? now.out : without(now.out, marksOf(rows)),
        edits: without(now.edits, ids),
        forms: without(now.forms, ids),
      })),
  };
}
