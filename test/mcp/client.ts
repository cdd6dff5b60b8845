import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { serveOnHttp } from "../../src/mcp/http.js";

export async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  // From here on the client checks each result against its tool's output schema.
  const { tools } = await client.listTools();
  const call = (name: string, args = {}, { _meta, ...options }: any = {}): Promise<any> =>
    client.callTool({ name, arguments: args, _meta }, undefined, options);
  return { client, tools, call };
}

export const overHttp = ({ url, token }) =>
  new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: { Authorization: `Bearer ${token}` } },
  });

/** Serves an organisation on a free loopback port, and connects a client. */
export async function served(cadre, options = {}) {
  const listener = await serveOnHttp(cadre, { port: 0, ...options });
  onTestFinished(() => listener.close());
  return { listener, ...(await connect(overHttp(listener))) };
}

export const MAIL = {
  name: "mail",
  description: "Mails somebody.",
  inputs: { to: { type: "string", description: "An address." }, copies: { type: "integer", default: 1 } },
  steps: { send: { agent: "communications/mailer", tool: "post.send", with: { to: "${{ inputs.to }}" } } },
} as const;
