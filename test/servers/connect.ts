import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import type { CreateServer, Env } from "../../src/servers/server.js";

/** Connects a real MCP client to a server, in memory. */
export async function connect(
  createServer: CreateServer,
  { dir = ".", env = {} }: { dir?: string; env?: Env } = {},
) {
  const server = await createServer({ dir, env });
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  // Listing makes the client check every structured reply against its tool's schema.
  const { tools } = await client.listTools();

  async function call(name: string, args: Record<string, unknown> = {}, _meta?: Record<string, unknown>) {
    const result: any = await client.callTool({ name, arguments: args, _meta });
    return {
      isError: result.isError === true,
      output: result.structuredContent,
      text: result.content[0]?.text as string,
      links: result.content.flatMap((part: any) =>
        part.type === "resource_link" ? [part.uri] : [],
      ) as string[],
      meta: result._meta,
    };
  }

  return { client, tools, call, close: () => client.close() };
}
