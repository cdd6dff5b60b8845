import type { Cadre } from "../api.js";
import { spendingRangeSchema, spendingSchema } from "../core/spending.js";
import { type Route, route } from "./route.js";

export const spendingRoute = (cadre: Cadre): Route =>
  route(
    {
      name: "getSpending",
      method: "get",
      path: "/api/spending",
      summary: "What all runs have spent on models: today and this month against the cap, and by day.",
      query: spendingRangeSchema,
      reply: spendingSchema,
    },
    ({ query }) => cadre.spending(query),
  );
