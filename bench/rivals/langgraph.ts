// What the contestants on LangGraph share: the model, the MCP tools and the SQLite checkpointer.
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { MCPAdapter } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";
import type { Player, Setting } from "../w1/child.js";
import { type Role, requestFor, TOOLS } from "../w1/workload.js";

interface Graph {
  invoke(input: { messages: { role: "user"; content: string }[] }, config: object): Promise<unknown>;
}

export const saying = (content: string) => ({ messages: [{ role: "user" as const, content }] });
export const threadOf = (week: string) => ({ configurable: { thread_id: week } });

export async function connect({ modelUrl, server, database }: Setting) {
  const office = new MCPAdapter({ servers: { office: { transport: "stdio", ...server } } });
  const tools = await office.listTools();
  const close = () => office.close();
  return {
    close,
    model: new ChatOpenAI({
      model: "scripted",
      apiKey: "not-a-real-key",
      configuration: { baseURL: modelUrl },
      useResponsesApi: false,
    }),
    checkpointer: SqliteSaver.fromConnString(database),
    toolOf(role: Role) {
      const tool = tools.find(({ name }) => name.endsWith(`${TOOLS[role]}`));
      if (!tool) throw new Error(`The server has no tool for ${role}.`);
      return tool;
    },
    playerOf: (director: Graph): Player => ({
      run: (week) => director.invoke(saying(requestFor(week)), threadOf(week)),
      close,
    }),
  };
}
