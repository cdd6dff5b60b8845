import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { parsed } from "../core/calls.js";
import { isRequired } from "../core/inputs.js";
import type { JsonObject } from "../core/json.js";
import { type Agent, type Graph, isLead, type Organisation } from "../core/organisation.js";
import type { Step } from "../core/plan.js";
import type { Job } from "../core/run.js";
import { callableName } from "../core/wording.js";

/** The prefix of the ids of the runs and threads that clients start. A client can reach no other run or thread. */
export const OWN = "mcp-";

/** An agent or a graph, as a tool. */
export interface Offer {
  tool: Tool;
  /** All that a call can lead to. */
  step: Step;
  jobFor(args: JsonObject): Job;
}

export function schemaOf(schema: z.ZodObject, io: "input" | "output" = "input"): Tool["inputSchema"] {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest as Tool["inputSchema"];
}

// Only these arguments reach a job. With `yes` a model could approve its own writes, and with `context` pose as a user.
const requestSchema = z.strictObject({
  request: z.string().describe("What to do, in full, with every name, number and address that it needs."),
  inputs: z.record(z.string(), z.unknown()).optional().describe("Data to work on, by name."),
  thread: z
    .string()
    .regex(/^[\w.-]{1,100}$/)
    .optional()
    .describe("A name of your choice. Calls with the same one see the earlier requests and answers."),
});

function agentOffer({ name, description }: Agent): Offer {
  return {
    tool: {
      name: callableName(`ask_${name}`),
      title: name,
      description,
      inputSchema: schemaOf(requestSchema),
    },
    step: { agent: name, task: "" },
    jobFor(args) {
      const { request, inputs, thread } = parsed(requestSchema, args);
      return { agent: name, request, inputs: inputs as Job["inputs"], thread: thread && OWN + thread };
    },
  };
}

function graphOffer({ name, description, inputs, steps }: Graph): Offer {
  const declared = Object.entries(inputs);
  const inputSchema = {
    type: "object" as const,
    properties: Object.fromEntries(declared.map(([key, { required: _required, ...field }]) => [key, field])),
    required: declared.flatMap(([key, input]) =>
      isRequired(input) && input.default === undefined ? key : [],
    ),
    additionalProperties: false,
  };
  return {
    tool: { name: callableName(`run_${name}`), title: name, description, inputSchema },
    step: { steps },
    jobFor: (args) => ({ graph: name, inputs: args }),
  };
}

/** The director, each manager and each graph. */
export function offersOf({ director, agents, graphs }: Organisation): Offer[] {
  const managers = Object.values(agents).filter((agent) => agent.name !== director && isLead(agent));
  return [
    ...[agents[director] as Agent, ...managers].map(agentOffer),
    ...Object.values(graphs).map(graphOffer),
  ];
}
