// Supervisors of supervisors. Tuned: the full history is shared, with no hand-back messages, and tools return directly.
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createSupervisor } from "@langchain/langgraph-supervisor";
import type { Open } from "../w1/child.js";
import { isAnalyst, JOBS, type Role, rolePrompt, TEAMS } from "../w1/workload.js";
import { connect } from "./langgraph.js";

type Member = Parameters<typeof createSupervisor>[0]["agents"][number];

export const open: Open = async (setting) => {
  const { model: llm, checkpointer, toolOf, playerOf } = await connect(setting);

  const supervisor = (role: Role, team: Role[] = []) =>
    createSupervisor({
      llm,
      prompt: rolePrompt(role),
      supervisorName: `head_of_${role}`,
      agents: team.map(member),
      outputMode: "full_history",
      addHandoffBackMessages: false,
    });

  function member(name: Role): Member {
    const description = JOBS[name];
    if (TEAMS[name]) return supervisor(name, TEAMS[name]).compile({ name, description });
    const tools = [Object.assign(toolOf(name), { returnDirect: !isAnalyst(name) })];
    return createReactAgent({ llm, name, description, prompt: rolePrompt(name), tools });
  }

  return playerOf(supervisor("director", TEAMS.director).compile({ checkpointer }));
};
