import { userInfo } from "node:os";
import type { CallerContext } from "./watch.js";

/**
 * Who a run is for: the value in its context under `userKey`, which may be a path such as `user.id`.
 * It is "" for a run whose context names nobody, and undefined where the organisation does not tell users apart.
 */
export function userOf(context: CallerContext | undefined, userKey: string | undefined): string | undefined {
  if (userKey === undefined) return undefined;
  const value = userKey.split(".").reduce<unknown>((outer, key) => (outer as CallerContext)?.[key], context);
  return value === undefined || value === null
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
}

/** One user's part of a scope of memory, such as `organisation/ada`. No agent's name holds a slash. */
export const usersScope = (scope: string, user: string | undefined): string =>
  user === undefined ? scope : `${scope}/${user}`;

/** The login that this process runs under. */
export function whoAmI(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "user";
  }
}
