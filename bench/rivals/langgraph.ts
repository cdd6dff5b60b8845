// What the contestants on LangGraph share: the model, the MCP tools and the SQLite checkpointer.
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { MCPAdapter } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";
import type { Player, Setting } from "../w1/child.js";
import { memberOf } from "../w1/workload.js";
import { workloadOf } from "../w1/workloads/index.js";

interface Graph {
  invoke(input: { messages: { role: "user"; content: string }[] }, config: object): Promise<unknown>;
}

export const saying = (content: string) => ({ messages: [{ role: "user" as const, content }] });
export const threadOf = (week: string) => ({ configurable: { thread_id: week } });

export const textOf = (result: string | { text: string }): string =>
  typeof result === "string" ? result : result.text;

export async function connect({ job, modelUrl, server, database }: Setting) {
  const workload = workloadOf(job);
  const office = new MCPAdapter({ servers: { office: { transport: "stdio", ...server } } });
  const tools = await office.listTools();
  const close = () => office.close();
  return {
    workload,
    close,
    model: new ChatOpenAI({
      model: "scripted",
      apiKey: "not-a-real-key",
      configuration: { baseURL: modelUrl },
      useResponsesApi: false,
    }),
    checkpointer: SqliteSaver.fromConnString(database),
    toolOf(role: string) {
      const tool = tools.find(({ name }) => name.endsWith(`${memberOf(workload, role).tool}`));
      if (!tool) throw new Error(`The server has no tool for ${role}.`);
      return tool;
    },
    playerOf: (director: Graph): Player => ({
      run: (week) => director.invoke(saying(workload.request(week)), threadOf(week)),
      close,
    }),
  };
}
