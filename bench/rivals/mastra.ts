// Supervisor agents. Tuned: an agent stops at its tools' results, which go up by a hook and down by reference.
import { Mastra } from "@mastra/core";
import { Agent, type DelegationConfig } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { LibSQLStore } from "@mastra/libsql";
import { MCPClient } from "@mastra/mcp";
import type { Open } from "../w1/child.js";
import { isAnalyst, JOBS, type Role, requestFor, rolePrompt, TEAMS, TOOLS } from "../w1/workload.js";

type Returned = string | { text?: string; content?: { text: string }[] };

const textOf = (result: Returned) =>
  typeof result === "string" ? result : (result.text ?? result.content?.[0]?.text);

const onDelegationComplete: DelegationConfig["onDelegationComplete"] = ({ result }) => {
  const returned = result.subAgentToolResults?.map((call) => textOf(call.result as Returned));
  return { resultText: result.text || returned?.join("\n\n") };
};

const stepsFor = (role: Role) =>
  isAnalyst(role) || role === "director" || role === "communications" ? 2 : 1;

export const open: Open = async ({ form, modelUrl, server, database }) => {
  const office = new MCPClient({ servers: { office: server } });
  const tools = Object.entries(await office.listTools());

  const agent = (role: Role): Agent =>
    new Agent({
      id: role,
      name: role,
      description: JOBS[role],
      instructions: rolePrompt(role),
      model: { providerId: "bench", modelId: "scripted", url: modelUrl, apiKey: "not-a-real-key" },
      agents: Object.fromEntries((TEAMS[role] ?? []).map((member) => [member, agent(member)])),
      tools: Object.fromEntries(tools.filter(([name]) => name === `office_${TOOLS[role]}`)),
      defaultOptions: {
        maxSteps: stepsFor(role),
        delegation: { enableResultReferences: role === "director", onDelegationComplete },
      },
    });

  const durable = form === "durable";
  const director = new Mastra({
    agents: { director: durable ? createDurableAgent({ agent: agent("director") }) : agent("director") },
    storage: durable ? new LibSQLStore({ id: "state", url: `file:${database}` }) : undefined,
  }).getAgent("director");
  return { run: (week) => director.generate(requestFor(week)), close: () => office.disconnect() };
};
