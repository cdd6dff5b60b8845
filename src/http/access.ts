import type { Context, MiddlewareHandler } from "hono";
import type { Cadre } from "../api.js";
import { bearerIn, isSecret } from "../core/bearer.js";
import { isCadreError } from "../core/errors.js";
import { ADMINISTRATOR, type Identity } from "../core/people.js";
import { refuse } from "./guards.js";

declare module "hono" {
  interface ContextVariableMap {
    who: Identity;
  }
}

export const bearerOf = (context: Context): string | undefined =>
  bearerIn(context.req.header("Authorization"));

/**
 * Lets in the administrator's token and people's own, and says in `who` which it was. With `setToken`, it also lets
 * in the sessions that were opened with that.
 */
export function signedIn({ people }: Cadre, token: string, setToken?: string): MiddlewareHandler {
  const isAdministrator = async (given: string) =>
    isSecret(given, token) || (setToken !== undefined && (await people.sessions.holds(given, setToken)));
  return async (context, next) => {
    const turnAway = (message: string) => {
      context.header("WWW-Authenticate", "Bearer");
      return refuse(context, 401, "unauthorized", message);
    };
    const given = bearerOf(context);
    if (!given) return turnAway("Send the header Authorization: Bearer TOKEN.");
    try {
      context.set("who", (await isAdministrator(given)) ? ADMINISTRATOR : await people.identify(given));
    } catch (error) {
      if (!isCadreError(error) || error.code !== "unauthorized") throw error;
      return turnAway(given.startsWith("cadre") ? error.message : "That is not this server's token.");
    }
    return next();
  };
}
