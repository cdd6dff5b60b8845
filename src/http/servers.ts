import { z } from "zod";
import type { Cadre } from "../api.js";
import { loginSchema } from "../core/login.js";
import { serverPromptSchema } from "../core/prompt.js";
import { type Route, route } from "./route.js";

/** Logins to the user's MCP servers, and those servers' prompts. */
export function serverRoutes({ logins, prompts }: Cadre): Route[] {
  return [
    route(
      {
        name: "listLogins",
        method: "get",
        path: "/api/logins",
        summary: "The remote MCP servers that may take a login, and whether each has one.",
        reply: z.array(loginSchema),
      },
      () => logins.list(),
    ),
    route(
      {
        name: "startLogin",
        method: "post",
        path: "/api/logins/{server}",
        summary: "Begin a login. A person opens `url`, and is then sent to `redirectUri`.",
        body: z.strictObject({ redirectUri: z.url({ protocol: /^https?$/ }) }),
        reply: z.object({ url: z.string().optional() }),
      },
      ({ param, body }) => logins.start(param("server"), body.redirectUri),
    ),
    route(
      {
        name: "finishLogin",
        method: "post",
        path: "/api/logins",
        summary: "Complete a login, with the whole address to which the person was sent back.",
        body: z.strictObject({ returnedTo: z.string() }),
        reply: z.object({ server: z.string(), woken: z.array(z.string()) }),
      },
      ({ body }) => logins.finish(body.returnedTo),
    ),
    route(
      {
        name: "logout",
        method: "delete",
        path: "/api/logins/{server}",
        summary: "Forget a login, and ask its issuer to revoke it.",
        reply: z.object({ was: z.boolean(), revoked: z.boolean() }),
      },
      ({ param }) => logins.logout(param("server")),
    ),
    route(
      {
        name: "listPrompts",
        method: "get",
        path: "/api/prompts",
        summary: "The prompts of the MCP servers that answer.",
        reply: z.array(serverPromptSchema),
      },
      () => prompts.list(() => {}),
    ),
    route(
      {
        name: "fillPrompt",
        method: "post",
        path: "/api/prompts/{name}",
        role: "operator",
        summary: "The text of a prompt, to use as a request. It starts no run.",
        body: z.strictObject({ arguments: z.record(z.string(), z.string()).optional() }),
        reply: z.object({ text: z.string() }),
      },
      async ({ param, body }) => ({ text: await prompts.text(param("name"), body.arguments) }),
    ),
  ];
}
