import { z } from "zod";
import type { Cadre } from "../api.js";
import { decisionSchema, runSchema } from "../core/run.js";
import { type Route, route } from "./route.js";
import { type InboxItem, inboxItemSchema } from "./schemas.js";

const INBOX_SIZE = 200;
const PAGE_SIZE = 100;

export function pendingRoutes(cadre: Cadre): Route[] {
  return [
    route(
      {
        name: "listPending",
        method: "get",
        path: "/api/pending",
        summary: `What waits for a person, in all runs: the newest ${INBOX_SIZE} items.`,
        reply: z.array(inboxItemSchema),
      },
      () => inbox(cadre),
    ),
    route(
      {
        name: "countPending",
        method: "get",
        path: "/api/pending/count",
        summary: `How many items wait for a person, up to ${INBOX_SIZE}. A batch is one item.`,
        reply: z.object({ count: z.number() }),
      },
      async () => ({ count: (await inbox(cadre)).length }),
    ),
    route(
      {
        name: "decide",
        method: "post",
        path: "/api/pending/{id}",
        summary: "Approve, reject, answer or settle one pending item, and queue its run.",
        query: z.strictObject({ by: z.string().min(1).max(200).optional().describe("Who decided.") }),
        body: decisionSchema,
        reply: runSchema,
        status: 202,
      },
      ({ param, query, body }) => cadre.decide(param("id"), body, query.by ?? "api"),
    ),
  ];
}

async function inbox(cadre: Cadre): Promise<InboxItem[]> {
  // By id, since a run can change its status between two of the lists.
  const items = new Map<string, InboxItem>();
  // One branch of a run may wait for a person while another is queued or running.
  for (const status of ["queued", "running", "waiting"] as const) {
    let before: string | undefined;
    do {
      const page = await cadre.runs({ status, undecided: true, before, limit: PAGE_SIZE });
      for (const { id, request, graph, createdAt } of page) {
        const { pending } = await cadre.show(id);
        for (const item of pending) items.set(item.id, { ...item, run: { id, request, graph, createdAt } });
      }
      before = page[PAGE_SIZE - 1]?.id;
    } while (before && items.size < INBOX_SIZE);
  }
  return [...items.values()]
    .sort((a, b) => b.run.createdAt.localeCompare(a.run.createdAt))
    .slice(0, INBOX_SIZE);
}
