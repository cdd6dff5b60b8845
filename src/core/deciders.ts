// Who may do and decide what. The console bundles this file, so it imports no code.
import type { Address, Identity } from "./people.js";

/** Each built-in role can do all that those before it can. */
export const BUILT_IN_ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof BUILT_IN_ROLES)[number];

export const hasRole = ({ roles }: Identity, role: Role): boolean =>
  BUILT_IN_ROLES.slice(BUILT_IN_ROLES.indexOf(role)).some((enough) => roles.includes(enough));

export const isAmong = ({ name, roles }: Identity, audience: readonly string[] = []): boolean =>
  name !== undefined && audience.some((entry) => entry === name || roles.includes(entry));

export const isEscalated = ({ escalation }: Address, now = Date.now()): boolean =>
  escalation !== undefined && Date.parse(escalation.at) <= now;

/** Whether the item names this person, who then gets a notice and a link of their own. */
export function isAddressedTo(item: Address, who: Identity): boolean {
  if (who.name === undefined || item.excluded?.includes(who.name)) return false;
  return isAmong(who, item.approvers) || (isEscalated(item) && isAmong(who, item.escalation?.to));
}

export const mayDecide = (who: Identity, item: Address): boolean =>
  isAddressedTo(item, who) || (item.approvers === undefined && hasRole(who, "operator"));

/** Who decides an item that has approvers, in words: `finance or ceo, but not ada`. */
export function decidersOf(item: Address): string {
  const { approvers = [], excluded = [], escalation } = item;
  const all = [...approvers, ...((isEscalated(item) && escalation?.to) || [])];
  return `${all.join(" or ") || "nobody"}${excluded.length > 0 ? `, but not ${excluded.join(" or ")}` : ""}`;
}
