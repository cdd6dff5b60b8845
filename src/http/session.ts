import { z } from "zod";
import type { Cadre } from "../api.js";
import { isSecret } from "../core/bearer.js";
import { bearerOf } from "./access.js";
import { type Route, route } from "./route.js";

/** `setToken` is the server's token if somebody set it, and is empty if the server made it up. */
export function sessionRoutes({ people }: Cadre, token: string, setToken: string): Route[] {
  const session = { path: "/api/session", role: "admin" } as const;
  return [
    route(
      {
        ...session,
        name: "openSession",
        method: "post",
        summary: "Exchange the server's own token for one that outlasts a restart. Any other already does.",
        reply: z.object({ token: z.string().optional() }),
      },
      async ({ context }) =>
        isSecret(bearerOf(context) ?? "", token) ? { token: await people.sessions.open(setToken) } : {},
    ),
    route(
      {
        ...session,
        name: "endSession",
        method: "delete",
        summary: "End the session whose token this request carries.",
        reply: z.object({ ended: z.boolean() }),
      },
      async ({ context }) => ({ ended: await people.sessions.end(bearerOf(context) ?? "") }),
    ),
  ];
}
