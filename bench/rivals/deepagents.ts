// Deep agents with subagents. Tuned: the tables are evicted to virtual files, and `read_file` is the only file tool.
import { createDeepAgent, createFilesystemMiddleware } from "deepagents";
import type { Open } from "../w1/child.js";
import { JOBS, type Role, rolePrompt, TEAMS } from "../w1/workload.js";
import { connect } from "./langgraph.js";

function basics(name: Role) {
  const eviction = name.endsWith("clerk") ? { toolTokenLimitBeforeEvict: 500 } : {};
  const files = createFilesystemMiddleware({ tools: ["read_file"], ...eviction });
  return { name, systemPrompt: rolePrompt(name), middleware: [files] };
}

export const open: Open = async (setting) => {
  const { model, checkpointer, toolOf, playerOf } = await connect(setting);
  const employee = (role: Role) => ({ ...basics(role), description: JOBS[role], tools: [toolOf(role)] });
  const manager = (role: Role) => ({
    name: role,
    description: JOBS[role],
    runnable: createDeepAgent({ ...basics(role), model, subagents: TEAMS[role]?.map(employee) }),
  });
  return playerOf(
    createDeepAgent({ ...basics("director"), model, checkpointer, subagents: TEAMS.director?.map(manager) }),
  );
};
