import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { missingInputs, resolveInputs } from "../core/inputs.js";
import { shorten } from "../core/json.js";
import { isLead } from "../core/organisation.js";
import { type BriefRecord, briefKey } from "../journal/records.js";
import { type Brief, type Desk, type Ending, SMALL_RESULT_CHARS } from "./brief.js";
import { employeeGraph } from "./employee/graph.js";
import type { Loop } from "./employee/turns.js";
import { runGraph, UnitSaver } from "./graph.js";
import { type HostedGraph, runHosted } from "./hosted.js";
import { leadGraph } from "./lead/graph.js";
import { runSkillScript } from "./script.js";

function recordBrief({ run, agent, scope }: Desk, { task, skill, inputs }: Brief): void {
  const kept = Object.entries(inputs).map(([name, value]) => [name, run.results.keep(value).id]);
  run.records.put<BriefRecord>(briefKey(scope), {
    agent: agent.name,
    task: shorten(task, SMALL_RESULT_CHARS),
    skill,
    inputs: Object.fromEntries(kept),
  });
}

/** The way that any agent acts on a brief: by its own graph, a skill's steps or script, a plan, or a loop. */
export function performer(
  checkpointer: BaseCheckpointSaver,
  hosted: (agent: string) => HostedGraph | undefined,
): Desk["perform"] {
  const saver = new UnitSaver(checkpointer);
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
    if (agent.memory && !brief.written) {
      const { recall } = await import("../memory/recall.js");
      brief = { ...brief, recalled: await recall(desk, brief.task) };
    }
    if (brief.written || isLead(agent) || agent.mode === "plan" || planOnly) {
      const ending = await runGraph(lead, brief.written ? "dispatch" : "plan", { desk, brief });
      if (skill && ending.error) recordBrief(desk, brief);
      return ending;
    }
    recordBrief(desk, brief);
    return runGraph<Loop>(employee, "think", {
      desk,
      brief,
      turns: [],
      results: {},
      skills: skill && !runnable ? [skill] : [],
      abridged: false,
    });
  };
}
