// Supervisors of supervisors. Tuned: the full history is shared, with no hand-back messages, and tools return directly.
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createSupervisor } from "@langchain/langgraph-supervisor";
import type { Open } from "../w1/child.js";
import { memberOf, rolePrompt } from "../w1/workload.js";
import { connect } from "./langgraph.js";

type Member = Parameters<typeof createSupervisor>[0]["agents"][number];

export const open: Open = async (setting) => {
  const { workload, model: llm, checkpointer, toolOf, playerOf } = await connect(setting);

  const supervisor = (role: string, team: string[] = []) =>
    createSupervisor({
      llm,
      prompt: rolePrompt(workload, role),
      supervisorName: `head_of_${role}`,
      agents: team.map(member),
      outputMode: "full_history",
      addHandoffBackMessages: false,
    });

  function member(name: string): Member {
    const { job: description, team, source } = memberOf(workload, name);
    if (team) return supervisor(name, team).compile({ name, description });
    const tools = [Object.assign(toolOf(name), { returnDirect: !source?.analysis })];
    return createReactAgent({ llm, name, description, prompt: rolePrompt(workload, name), tools });
  }

  return playerOf(supervisor("director", workload.agents.director?.team).compile({ checkpointer }));
};
