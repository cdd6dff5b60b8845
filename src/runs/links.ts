import { conflict } from "../core/calls.js";
import { CadreError } from "../core/errors.js";
import { decidersOf, isAddressedTo, type Person } from "../core/people.js";
import type { Pending } from "../core/run.js";
import type { RunRow } from "../core/store.js";
import { type LinkTarget, readLink } from "./credentials.js";
import type { Engine } from "./engine.js";
import { openItems } from "./view.js";

export const rowsOf = (item: Pending): string[] => (item.items ?? [item]).map(({ id }) => id);

/** The item that a link was made for, as it stands now. Throws if there is nothing left of it to decide. */
export async function itemOf(engine: Engine, { runId, rows }: LinkTarget): Promise<[Pending, RunRow]> {
  const { store } = engine;
  const row = await store.getRun(runId);
  const wanted = new Set(rows);
  const items = row ? await openItems(engine, row) : [];
  const item = items.find((each) => rowsOf(each).some((id) => wanted.has(id)));
  if (row && item && !isOverdue(item)) return [item, row];
  const { decided } = (await store.findPending(rows[0] ?? "")) ?? {};
  if (item || decided?.decision.action === "expire")
    throw conflict("The time for deciding this has run out.");
  throw conflict(decided ? `${decided.by} has already decided this.` : "This no longer needs a decision.");
}

export const isOverdue = ({ dueAt }: Pick<Pending, "dueAt">): boolean =>
  dueAt !== undefined && Date.parse(dueAt) <= Date.now();

/** Whose link this is, and for what. It throws unless the link could decide its item now. */
export async function openLink(
  engine: Engine,
  secret: string,
): Promise<{ person: Person; item: Pending; row: RunRow }> {
  const { person, ...link } = await readLink(engine, secret);
  const [item, row] = await itemOf(engine, link);
  if (!isAddressedTo(item, person))
    throw new CadreError("forbidden", `This is for ${decidersOf(item)} to decide, and no longer for you.`);
  if (link.expiresAt <= Date.now()) throw new CadreError("link_expired", "This link has expired.");
  return { person, item, row };
}
