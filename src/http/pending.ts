import type { Context } from "hono";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { CadreError } from "../core/errors.js";
import {
  type Decider,
  demandRole,
  hasRole,
  type Identity,
  identitySchema,
  mayDecide,
} from "../core/people.js";
import { decisionSchema, pendingStateSchema, type Run, runSchema } from "../core/run.js";
import { bearerOf } from "./access.js";
import { sendFileOf } from "./files.js";
import { type Route, route } from "./route.js";
import { type InboxItem, inboxItemSchema } from "./schemas.js";

export function pendingRoutes(cadre: Cadre): Route[] {
  const query = z.object({
    mine: z.enum(["true", "false"]).optional().describe("With true, only what you can decide."),
  });
  return [
    route(
      {
        name: "whoAmI",
        method: "get",
        path: "/api/me",
        role: "anybody",
        summary: "Who is signed in.",
        reply: identitySchema,
      },
      ({ who }) => who,
    ),
    route(
      {
        name: "listPending",
        method: "get",
        path: "/api/pending",
        role: "anybody",
        query: query.extend({
          order: z
            .enum(["newest", "oldest"])
            .optional()
            .describe("Which runs come first: by default the newest."),
          limit: z.coerce.number().int().min(1).optional().describe("By default, all of them."),
        }),
        summary: "What waits for a person, in all runs.",
        reply: z.array(inboxItemSchema),
      },
      async ({ who, query }) => {
        const items = await inbox(cadre, who, query.mine === "true");
        if (query.order !== "oldest") items.sort((a, b) => b.run.createdAt.localeCompare(a.run.createdAt));
        return items.slice(0, query.limit);
      },
    ),
    route(
      {
        name: "countPending",
        method: "get",
        path: "/api/pending/count",
        role: "anybody",
        query,
        summary: "How many items wait for a person. A batch is one item.",
        reply: z.object({ count: z.number() }),
      },
      async ({ who, query }) => ({ count: (await inbox(cadre, who, query.mine === "true")).length }),
    ),
    route(
      {
        name: "getPendingState",
        method: "get",
        path: "/api/pending/{id}",
        role: "anybody",
        summary: "Whether an item is still open, and otherwise who decided it and how.",
        reply: pendingStateSchema,
      },
      async ({ param, who }) => {
        const state = await cadre.inbox.state(param("id"));
        if (!mayDecide(who, state)) demandRole(who, "viewer");
        return state;
      },
    ),
    route(
      {
        name: "checkDecision",
        method: "post",
        path: "/api/pending/{id}/check",
        role: "anybody",
        summary: "Refuse a decision, such as an edit, as making it would. It decides nothing.",
        body: decisionSchema,
        reply: z.object({}),
      },
      async ({ param, body, who, context }) => {
        await cadre.inbox.check(param("id"), body, deciderOf(who, context));
        return {};
      },
    ),
    route(
      {
        name: "getPendingFile",
        method: "get",
        path: "/api/pending/{id}/files/{index}",
        role: "anybody",
        summary:
          "One of the `files` of an item in your list, counted from 0. A row of a batch has its own id.",
        reply: "application/octet-stream",
      },
      async ({ param, who, context }) => {
        const all = (await inbox(cadre, who, false)).flatMap(
          (item): Pick<InboxItem, "id" | "files">[] => item.items ?? [item],
        );
        const row = all.find(({ id }) => id === param("id"));
        if (!row) throw new CadreError("not_found", `Your list has no item "${param("id")}".`);
        return sendFileOf(context, row, param("index"));
      },
    ),
    route(
      {
        name: "decide",
        method: "post",
        path: "/api/pending/{id}",
        role: "anybody",
        summary: "Approve, reject, revise, answer or settle one pending item, and queue its run.",
        query: z.strictObject({
          by: z
            .string()
            .min(1)
            .max(200)
            .optional()
            .describe("With the administrator's token: a name to record as claimed."),
        }),
        body: decisionSchema,
        reply: runSchema,
        status: 202,
      },
      async ({ param, query, body, who, context }) => {
        const run = await cadre.decide(param("id"), body, deciderOf(who, context, query.by));
        return hasRole(who, "viewer") ? run : ownPartOf(run, who);
      },
    ),
  ];
}

/** A run for somebody who may see only what is addressed to them. */
function ownPartOf({ id, status, agent, createdAt, pending, decisions }: Run, who: Identity): Run {
  return {
    ...{ id, status, agent, createdAt },
    pending: pending.filter((item) => mayDecide(who, item)),
    decisions: decisions.filter(({ by, claimed }) => by === who.name && !claimed),
    usage: { modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: null },
    ...{ inputs: {}, output: null, text: "", results: [], effects: [], files: [], warnings: [] },
  };
}

async function inbox(cadre: Cadre, who: Identity, onlyMine: boolean): Promise<InboxItem[]> {
  const seesAll = !onlyMine && hasRole(who, "viewer");
  const items = (await cadre.inbox.list()).map((item) => ({ ...item, mine: mayDecide(who, item) }));
  return items.filter(({ mine }) => mine || seesAll);
}

const deciderOf = (who: Identity, context: Context, claimed = "api"): Decider =>
  who.name === undefined ? claimed : { token: bearerOf(context) ?? "" };
