import { toolName } from "../core/permissions.js";
import type { Steps } from "../core/plan.js";
import type { Job } from "../core/run.js";
import type { Setup } from "./company.js";

const toolsIn = (steps: Steps = {}): string[] =>
  Object.values(steps).flatMap((step) => {
    if (step.if !== undefined) return [];
    return step.tool === undefined ? toolsIn(step.steps) : toolName(step.tool);
  });

/**
 * Starts the bundled servers that a graph is sure to call, side by side and while LangGraph loads.
 * A user's server may do something as it starts, so it waits for its first call.
 */
export function warmUp({ organisation, settings, tools }: Setup, job: string | Job): void {
  if (typeof job === "string" || job?.graph === undefined || job.planOnly) return;
  const bundled = toolsIn(organisation.graphs[job.graph]?.steps).filter(
    (tool) => settings.servers[tool.split(".")[0] ?? ""]?.bundled,
  );
  // The step that calls the tool meets the same fault, and reports it.
  tools.list([...new Set(bundled)]).catch(() => {});
}
