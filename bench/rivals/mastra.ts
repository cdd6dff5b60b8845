// Supervisor agents. Tuned: an agent stops at its tools' results, which go up by a hook and down by reference.
import { Mastra } from "@mastra/core";
import { Agent, type DelegationConfig } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { LibSQLStore } from "@mastra/libsql";
import { MCPClient } from "@mastra/mcp";
import type { Open } from "../w1/child.js";
import { memberOf, rolePrompt } from "../w1/workload.js";
import { workloadOf } from "../w1/workloads/index.js";

type Returned = string | { text?: string; content?: { text: string }[] };

const textOf = (result: Returned) =>
  typeof result === "string" ? result : (result.text ?? result.content?.[0]?.text);

const onDelegationComplete: DelegationConfig["onDelegationComplete"] = ({ result }) => {
  const returned = result.subAgentToolResults?.map((call) => textOf(call.result as Returned));
  return { resultText: result.text || [...new Set(returned)].join("\n\n") };
};

export const open: Open = async ({ job, form, modelUrl, server, database }) => {
  const workload = workloadOf(job);
  const office = new MCPClient({ servers: { office: server } });
  const tools = Object.entries(await office.listTools());

  function agent(role: string): Agent {
    const { job, team = [], tool, source } = memberOf(workload, role);
    return new Agent({
      id: role,
      name: role,
      description: job,
      instructions: rolePrompt(workload, role),
      model: { providerId: "bench", modelId: "scripted", url: modelUrl, apiKey: "not-a-real-key" },
      agents: Object.fromEntries(team.map((member) => [member, agent(member)])),
      tools: Object.fromEntries(tools.filter(([name]) => name === `office_${tool}`)),
      defaultOptions: {
        maxSteps: source?.analysis || team.some((member) => memberOf(workload, member).waits) ? 2 : 1,
        delegation: { enableResultReferences: role === "director", onDelegationComplete },
      },
    });
  }

  const durable = form === "durable";
  const director = new Mastra({
    agents: { director: durable ? createDurableAgent({ agent: agent("director") }) : agent("director") },
    storage: durable ? new LibSQLStore({ id: "state", url: `file:${database}` }) : undefined,
  }).getAgent("director");
  return { run: (week) => director.generate(workload.request(week)), close: () => office.disconnect() };
};
