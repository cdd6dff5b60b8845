import { join } from "node:path";
import { company } from "../company.js";
import type { Answerer } from "../stand-ins/model.js";
import { serve } from "./requests.js";

const ODD = join(import.meta.dirname, "../tools/servers/odd.mjs");

/** One employee who holds the tools of the server `odd`, with a model at a stand-in endpoint. */
export async function desk(
  answer: Answerer,
  { more = 0, model = {}, agent = {}, files = {}, ...options }: any = {},
) {
  const { url, requests } = await serve(answer);
  const odd = { command: process.execPath, args: [ODD, String(more)] };
  const opened = await company(
    {},
    {
      agents: [{ name: "clerk", description: "Helps.", tools: ["odd.*"], ...agent }],
      files: { ".mcp.json": JSON.stringify({ mcpServers: { odd } }), ...files },
      models: { default: { model: "small", baseUrl: url, ...model } },
      ...options,
    },
  );
  return { ...opened, requests, sent: (index = -1) => JSON.stringify(requests.at(index)!.body) };
}

/** Calls a tool, and then says that it is done. */
export const calling =
  (tool: string, args = {}): Answerer =>
  (body) =>
    JSON.stringify(body).match(/"role":"tool"|function_call_output/) ? "Done." : { calls: [{ tool, args }] };
