import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import type { Cadre } from "../api.js";
import { messageOf, suggest } from "../core/errors.js";
import { isRequired, resolveInputs, unknownInput } from "../core/inputs.js";
import type { Graph } from "../core/organisation.js";
import { callableName } from "../core/wording.js";
import type { Admit } from "./resources.js";

/** A client's form gives every value as text, and an empty one for a field that was left alone. */
function inputsFor({ name, inputs }: Graph, typed: Record<string, string> = {}) {
  const given = Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== ""));
  try {
    const stray = unknownInput(`The graph ${name}`, inputs, Object.keys(given));
    if (stray) throw new Error(stray);
    const resolved = resolveInputs(`The graph ${name}`, inputs, given);
    return Object.fromEntries(Object.keys(given).map((key) => [key, resolved[key]]));
  } catch (error) {
    throw new McpError(ErrorCode.InvalidParams, messageOf(error));
  }
}

/** Each graph as a prompt that asks the client's model to call the graph's tool. Getting one starts nothing. */
export function offerPrompts(server: Server, cadre: Cadre, admit: Admit): void {
  const graphsFor = (extra: Parameters<Admit>[0]) =>
    admit(extra).then(() => Object.values(cadre.organisation.graphs));
  server.setRequestHandler(ListPromptsRequestSchema, async (_request, extra) => ({
    prompts: (await graphsFor(extra)).map(({ name, description, inputs }) => ({
      name,
      description,
      arguments: Object.entries(inputs).map(([key, input]) => ({
        name: key,
        description: input.description,
        required: isRequired(input) && input.default === undefined,
      })),
    })),
  }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params }, extra) => {
    const graphs = await graphsFor(extra);
    const graph = graphs.find(({ name }) => name === params.name);
    if (!graph) {
      const names = graphs.map(({ name }) => name);
      throw new McpError(
        ErrorCode.InvalidParams,
        `There is no prompt "${params.name}". ${suggest(params.name, names)}`,
      );
    }
    const inputs = JSON.stringify(inputsFor(graph, params.arguments));
    const text = `Call the tool ${callableName(`run_${graph.name}`)} once, with the arguments ${inputs}, and tell me what came of it.`;
    return { description: graph.description, messages: [{ role: "user", content: { type: "text", text } }] };
  });
}
