import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { missingInputs, resolveInputs } from "../core/inputs.js";
import { isLead } from "../core/organisation.js";
import type { Brief, Desk, Ending } from "./brief.js";
import { employeeGraph } from "./employee/graph.js";
import type { Loop } from "./employee/turns.js";
import { runGraph, ScopedSaver } from "./graph.js";
import { type HostedGraph, runHosted } from "./hosted.js";
import { leadGraph } from "./lead/graph.js";
import { runSkillScript } from "./script.js";

/** The way that any agent acts on a brief: by its own graph, a skill's steps or script, a plan, or a loop. */
export function performer(
  checkpointer: BaseCheckpointSaver,
  hosted: (agent: string) => HostedGraph | undefined,
): Desk["perform"] {
  const saver = new ScopedSaver(checkpointer);
  const lead = leadGraph(saver);
  const employee = employeeGraph(saver);

  return async (at: Desk, given: Brief): Promise<Ending> => {
    const { run, agent } = at;
    const { planOnly } = run.job;
    if (agent.graph && !planOnly) return runHosted(at, given, hosted(agent.name));
    const skill = given.skill === undefined ? undefined : run.organisation.skills[given.skill];
    const desk = skill?.tools.length ? { ...at, only: skill.tools } : at;
    const runnable = skill?.plan !== undefined || skill?.entry !== undefined;
    let brief = given;
    if (skill && (!given.task || missingInputs(skill.inputs, given.inputs).length === 0)) {
      const inputs = {
        ...given.inputs,
        ...resolveInputs(`The skill ${skill.name}`, skill.inputs, given.inputs),
      };
      if (skill.entry && !planOnly) return runSkillScript(desk, skill, inputs);
      const frame = { author: "person" as const, inputs, given: inputs, files: given.files, steps: {} };
      brief = {
        ...given,
        inputs,
        task: given.task || skill.description,
        written: skill.plan && { plan: skill.plan, frame },
      };
    } else if (skill && runnable) {
      // The employee has to find the skill's inputs in the task.
      brief = { ...given, task: `${given.task}\nUse the skill ${skill.name}.` };
    }
    if (brief.written || isLead(agent) || agent.mode === "plan" || planOnly)
      return runGraph(lead, { desk, brief });
    return runGraph<Loop>(employee, {
      desk,
      brief,
      turns: [],
      results: {},
      skills: skill && !runnable ? [skill] : [],
      abridged: false,
    });
  };
}
