// Deep agents with subagents. Tuned: the tables are evicted to virtual files, and `read_file` is the only file tool.
import { createDeepAgent, createFilesystemMiddleware } from "deepagents";
import type { Open } from "../w1/child.js";
import { memberOf, rolePrompt } from "../w1/workload.js";
import { connect } from "./langgraph.js";

export const open: Open = async (setting) => {
  const { workload, model, checkpointer, toolOf, playerOf } = await connect(setting);
  const teamOf = (role: string) => memberOf(workload, role).team ?? [];

  function basics(name: string) {
    const { job, source } = memberOf(workload, name);
    const eviction = source && !source.analysis ? { toolTokenLimitBeforeEvict: 500 } : {};
    const files = createFilesystemMiddleware({ tools: ["read_file"], ...eviction });
    return { name, description: job, systemPrompt: rolePrompt(workload, name), middleware: [files] };
  }

  const employee = (role: string) => ({ ...basics(role), tools: [toolOf(role)] });
  const manager = (role: string) => ({
    name: role,
    description: memberOf(workload, role).job,
    runnable: createDeepAgent({ ...basics(role), model, subagents: teamOf(role).map(employee) }),
  });
  return playerOf(
    createDeepAgent({
      ...basics("director"),
      model,
      checkpointer,
      subagents: teamOf("director").map(manager),
    }),
  );
};
