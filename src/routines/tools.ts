// The tools behind the director's changes to routines. The gate has a person approve each call before it gets here.
import { z } from "zod";
import { CadreError, messageOf } from "../core/errors.js";
import { permissionsSchema } from "../core/permissions.js";
import type { ScheduleStatus } from "../core/routine.js";
import { ROUTINE_TOOLS } from "../core/routine-tools.js";
import type { ToolContext } from "../core/tool.js";
import type { Engine } from "../runs/engine.js";
import type { FunctionTool } from "../tools/open.js";
import type { Routines } from "./routines.js";

const graph = z.string();
const timing = z.object({ graph, cron: z.string(), timezone: z.string().optional() });

const proposalSchema = timing.extend({
  replace: z.boolean().optional(),
  description: z.string(),
  allow: permissionsSchema.shape.allow,
  plan: z.string().describe("Its `steps` and `output`, as YAML."),
});
export type Proposal = z.infer<typeof proposalSchema>;

function stateOf({ graph, cron, timezone, paused, next: [next] }: ScheduleStatus): string {
  const state = paused
    ? `is paused${paused.until ? ` until ${paused.until}` : ""}`
    : "runs while a server is up";
  const when = next
    ? ` Next: ${new Date(next).toLocaleString("sv-SE", { timeZone: timezone }).slice(0, 16)}.`
    : "";
  return `${graph} (${cron}, ${timezone}) ${state}.${when}`;
}

export function routineTools(open: () => Promise<Engine>, routines: Routines): FunctionTool[] {
  function tool<Args extends { graph: string }>(
    name: string,
    description: string,
    input: z.ZodType<Args>,
    change: (args: Args, context: ToolContext) => Promise<unknown>,
  ): FunctionTool {
    async function run(given: unknown, context: ToolContext) {
      const args = input.parse(given);
      // Each change is checked before anything is written, so one that throws has not been made.
      await change(args, context).catch((cause) => {
        throw new CadreError("tool_failed", messageOf(cause), { cause });
      });
      const { setup } = (await open()).company;
      const statuses = await (await import("../triggers/status.js")).scheduleStatuses(setup, open);
      const warnings =
        "cron" in args ? await (await import("../triggers/check.js")).scheduleWarnings(setup) : [];
      return [
        ...statuses.filter((status) => status.graph === args.graph).map(stateOf),
        ...warnings.filter((warning) => warning.includes(` graph ${args.graph} `)),
      ].join("\n");
    }
    return {
      name,
      description,
      input: input as z.ZodType<Record<string, unknown>>,
      readOnly: false,
      idempotent: true,
      openWorld: false,
      run,
    };
  }
  return [
    tool(
      ROUTINE_TOOLS.create,
      "Writes a new graph with a schedule and permissions.",
      proposalSchema,
      async (args, { runId }) => (await import("./create.js")).createRoutine(await open(), args, runId),
    ),
    tool(ROUTINE_TOOLS.schedule, "Sets when a graph runs.", timing, ({ graph, ...times }) =>
      routines.schedule(graph, times),
    ),
    tool(
      ROUTINE_TOOLS.pause,
      "Pauses a graph's schedules.",
      z.object({ graph, until: z.string().optional() }),
      ({ graph, until }) => routines.pause(graph, { until }),
    ),
    tool(ROUTINE_TOOLS.resume, "Ends a pause.", z.object({ graph }), ({ graph }) => routines.resume(graph)),
  ];
}
