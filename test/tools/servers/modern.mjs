// A server of the 2026 revision only, on stdio when run with "stdio".
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export function modernServer() {
  const server = new McpServer(
    { name: "modern", version: "1" },
    { capabilities: { prompts: {}, resources: {} } },
  );
  server.registerTool("paint", { inputSchema: z.object({ thing: z.string() }) }, ({ thing }, { mcpReq }) => {
    const answer = mcpReq.inputResponses?.colour;
    if (answer)
      return { content: [], structuredContent: { ...answer, key: mcpReq._meta["cadre/effectKey"] } };
    const question = { message: `Paint the ${thing}?`, requestedSchema: z.object({ colour: z.string() }) };
    return inputRequired({ inputRequests: { colour: inputRequired.elicit(question) } });
  });
  return server;
}

if (process.argv[2] === "stdio") serveStdio(modernServer, { legacy: "reject" });
