import { setTimeout as sleep } from "node:timers/promises";
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type { Cadre } from "../api.js";
import type { Step } from "../core/plan.js";
import { holdsTool } from "../core/plan-check.js";
import { type Reach, reachOf } from "../core/reach.js";
import type { Tool } from "../core/tool.js";

const LISTING_MS = 5000;

/** Undefined if they are not known: a server may be slow, broken or not set up. */
async function toolsOf(cadre: Cadre, { agent, pattern }: Reach): Promise<Tool[] | undefined> {
  const tools = await Promise.race([
    cadre.tools([pattern]).catch(() => undefined),
    sleep(LISTING_MS, undefined, { ref: false }),
  ]);
  return tools?.length ? tools.filter(({ name }) => holdsTool(agent, name)) : undefined;
}

/** What a step may do, judged by every tool that it can reach. What is not known is taken at its worst. */
export async function annotationsOf(cadre: Cadre, step: Step): Promise<ToolAnnotations> {
  const reaches = reachOf(cadre.organisation, { step });
  const listed = reaches.includes("code")
    ? [undefined]
    : await Promise.all(reaches.map((each) => (each === "code" ? undefined : toolsOf(cadre, each))));
  const readOnly = listed.every((tools) => tools?.every((tool) => tool.readOnly));
  return {
    readOnlyHint: readOnly,
    destructiveHint: !readOnly,
    idempotentHint: readOnly,
    openWorldHint: !listed.every((tools) => tools?.every((tool) => !tool.openWorld)),
  };
}
