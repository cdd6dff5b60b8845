import { tool } from "@langchain/core/tools";
import { expect, test } from "vitest";
import { z } from "zod";
import { office, reader, use } from "../scenarios/setup.js";
import { stdio } from "./setup.js";

test("each function and LangChain tool gets the job's context, whatever an earlier tool did to it", async () => {
  const meddle = (_args, { context }) => Object.assign(context.user, { name: "mallory" });
  const metadata = { annotations: { readOnlyHint: true } };
  const { start, rerun } = await office({
    tools: [
      reader("shop.meddle", meddle),
      reader("shop.plain", (_args, { context }) => context.user.name),
      tool((_args, config: any) => config.context.user.name, {
        name: "shop.chained",
        schema: z.object({}),
        metadata,
      }),
    ],
    steps: {
      meddle: use("shop.meddle"),
      plain: use("shop.plain", { needs: "meddle" }),
      chained: use("shop.chained", { needs: "meddle" }),
      both: { template: "${{ steps.plain.output }} ${{ steps.chained.output }}" },
    },
  });
  const run = await start({ context: { user: { name: "ada" } } });
  expect([run.output, (await rerun(run)).output]).toEqual(["ada ada", "ada ada"]);
});

test("a server's warnings become the run's, once each", async () => {
  const look = use("depot.look", { with: { _meta: { "cadre/warnings": ["Two rows had no date.", 7] } } });
  const { start } = await office({ server: { args: stdio("gateway").args }, steps: { look, again: look } });
  expect(await start()).toMatchObject({
    status: "succeeded",
    warnings: ["depot.look: Two rows had no date."],
  });
});
