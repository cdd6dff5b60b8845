import { loadMcpTools } from "@langchain/mcp-adapters";
import {
  type CallToolResult,
  type Client,
  type ContentBlock,
  METHOD_NOT_FOUND,
  type RequestOptions,
  type Tool,
} from "@modelcontextprotocol/client";
import { asText, isObject, type JsonObject } from "../../core/json.js";
import type { Offered } from "../source.js";
import { markNumbers } from "./digits.js";
import { hintsOf } from "./hints.js";

/** A tool under the name that its server gives it. */
export interface Listed extends Omit<Offered, "call"> {
  /** `extra` holds further parameters of the request: its `_meta`, and answers to the server's questions. */
  send(args: JsonObject, extra: object, options: RequestOptions): Promise<CallToolResult>;
}

/** A server's tools, and its resources and prompts as further tools where it has no tool of that name. */
export async function listTools(server: string, client: Client): Promise<Listed[]> {
  const { resources, prompts } = client.getServerCapabilities() ?? {};
  const [own, ...found] = await Promise.all([
    ownTools(server, client),
    resources && holdsAny(client, "resources/list", "resources"),
    resources && holdsAny(client, "resources/templates/list", "resourceTemplates"),
    prompts && holdsAny(client, "prompts/list", "prompts"),
  ]);
  const [hasResources, hasTemplates, hasPrompts] = found;
  const added = [
    ...(hasResources || hasTemplates ? resourceTools(client) : []),
    ...(hasPrompts ? promptTools(client) : []),
  ];
  return [...own, ...added.filter(({ name }) => !own.some((tool) => tool.name === name))];
}

/**
 * Python servers declare resources and prompts whether or not they have any, so the first page is looked at.
 * A list that fails or is slow counts as not empty: whoever calls its tool then learns why.
 */
async function holdsAny(
  client: Client,
  method: "resources/list" | "resources/templates/list" | "prompts/list",
  field: string,
): Promise<boolean> {
  try {
    const page: Record<string, unknown> = await client.request({ method }, { timeout: 2000 });
    return Boolean(page.nextCursor) || (page[field] as unknown[]).length > 0;
  } catch (error) {
    return (error as { code?: unknown }).code !== METHOD_NOT_FOUND;
  }
}

async function ownTools(server: string, client: Client): Promise<Listed[]> {
  const tools = await loadMcpTools(server, client);
  return tools.map(({ name, description, schema, metadata }) => {
    // With no output schema, the client does not turn a write that was made into a validation error.
    const toolDefinition = { name, inputSchema: schema as Tool["inputSchema"] };
    return {
      name,
      description,
      inputSchema: schema as JsonObject,
      hints: hintsOf(metadata?.annotations),
      instructions: client.getInstructions()?.trim(),
      // The adapter's own `invoke` cannot carry `_meta`, and so not an effect's key.
      send: (args, extra, options) =>
        client.callTool(
          { name, arguments: markNumbers(args, schema as JsonObject), ...extra },
          { ...options, toolDefinition },
        ),
    };
  });
}

function reader(name: string, description: string, input: JsonObject, send: Listed["send"]): Listed {
  const inputSchema = { type: "object", properties: {}, ...input };
  return { name, description, inputSchema, hints: { readOnly: true }, send };
}

const listing = (structuredContent: object): CallToolResult => ({ content: [], structuredContent });

function resourceTools(client: Client): Listed[] {
  const uri = { properties: { uri: { type: "string" } }, required: ["uri"] };
  return [
    reader(
      "list_resources",
      "Lists this server's resources and URI templates.",
      {},
      async (_args, _extra, options) => {
        const { resources } = await client.listResources(undefined, options);
        const templates = await client.listResourceTemplates(undefined, options).then(
          (result) => result.resourceTemplates,
          (error) => (error?.code === METHOD_NOT_FOUND ? [] : Promise.reject(error)),
        );
        return listing({ resources, templates });
      },
    ),
    reader(
      "read_resource",
      "Reads a resource of this server by its URI.",
      uri,
      async (args, extra, options) => {
        const result = await client.readResource(
          { uri: asText(args.uri), ...extra },
          { ...options, cacheMode: "bypass" },
        );
        return { ...result, content: result.contents?.map((resource) => ({ type: "resource", resource })) };
      },
    ),
  ];
}

function promptTools(client: Client): Listed[] {
  const input = {
    properties: { name: { type: "string" }, arguments: { type: "object" } },
    required: ["name"],
  };
  return [
    reader(
      "list_prompts",
      "Lists this server's prompts and their arguments.",
      {},
      async (_args, _extra, options) =>
        listing({ prompts: (await client.listPrompts(undefined, options)).prompts }),
    ),
    reader(
      "get_prompt",
      "Gives the text of one of this server's prompts.",
      input,
      async (args, extra, options) => {
        const given = Object.entries(isObject(args.arguments) ? args.arguments : {});
        const values = Object.fromEntries(given.map(([key, value]) => [key, asText(value)]));
        const result = await client.getPrompt(
          { name: asText(args.name), arguments: values, ...extra },
          options,
        );
        return { ...result, content: result.messages?.map((message): ContentBlock => message.content) };
      },
    ),
  ];
}
