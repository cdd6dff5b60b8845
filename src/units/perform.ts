import { Runnable } from "@langchain/core/runnables";
import * as library from "@langchain/langgraph";
import { CadreError } from "../core/errors.js";
import { missingInputs, resolveInputs } from "../core/inputs.js";
import { shorten } from "../core/json.js";
import { keys } from "../journal/kinds.js";
import { type Brief, isReached, SMALL_RESULT_CHARS, type StepResult, type UnitContext } from "./brief.js";
import { DISPATCH, graphOf, plans } from "./compile.js";
import { employeeNodes } from "./employee/graph.js";
import type { Loop } from "./employee/turns.js";
import { runGraph } from "./graph.js";
import { type HostedGraph, runHosted } from "./hosted.js";
import { leadNodes } from "./lead/graph.js";
import { seenRound } from "./lead/seen.js";
import { runSkillScript } from "./script.js";

function recordBrief({ run, agent, scope }: UnitContext, { task, skill, inputs }: Brief): void {
  const kept = Object.entries(inputs).map(([name, value]) => [name, run.results.keep(value).id]);
  run.records.put(keys.brief(scope), {
    agent: agent.name,
    task: shorten(task, SMALL_RESULT_CHARS),
    skill,
    inputs: Object.fromEntries(kept),
  });
}

/** Even an employee that works in a loop plans when a person is to see the plan, and then follows it. */
const mustPlan = (ctx: UnitContext) => ctx.run.job.planOnly || seenRound(ctx) !== undefined;

/** Has any agent act on a brief: by a user's own graph, a skill's steps or script, a plan, or a tool loop. */
export function performer(hosted: () => Record<string, HostedGraph>): UnitContext["perform"] {
  function graphFor(ctx: UnitContext) {
    const { agent } = ctx;
    const { organisation } = ctx.run;
    const working = mustPlan(ctx) ? { ...agent, mode: "plan" as const } : agent;
    return graphOf({ library, Runnable, organisation, hosted: hosted() }, working);
  }

  return async (at: UnitContext, given: Brief): Promise<StepResult> => {
    const { run, agent } = at;
    const { planOnly } = run.job;
    if (agent.graph && run.job.dryRun && !planOnly)
      throw new CadreError(
        "denied",
        `${agent.name} is a graph of its own, whose writes a rehearsal cannot hold back.`,
      );
    if (agent.graph && !planOnly) return runHosted(at, given, hosted()[agent.name]);
    const skill = given.skill === undefined ? undefined : run.organisation.skills[given.skill];
    // Work that a review may send back is not shown before it has passed.
    const ctx = {
      ...at,
      answers: at.answers && !agent.review,
      ...(skill && { skills: [skill.name] }),
      ...(skill?.tools.length && { only: skill.tools }),
    };
    const runnable = skill?.plan !== undefined || skill?.entry !== undefined;
    let brief = given;
    if (skill && (!given.task || missingInputs(skill.inputs, given.inputs).length === 0)) {
      const inputs = {
        ...given.inputs,
        ...resolveInputs(`The skill ${skill.name}`, skill.inputs, given.inputs),
      };
      if (skill.entry && !planOnly)
        return run.trace.agent(ctx, inputs, () => runSkillScript(ctx, skill, inputs));
      const bindings = { author: "person" as const, inputs, given: inputs, files: given.files, steps: {} };
      brief = {
        ...given,
        inputs,
        task: given.task || skill.description,
        written: skill.plan && { plan: skill.plan, bindings },
      };
    } else if (skill && runnable) {
      // The employee has to find the skill's inputs in the task.
      brief = { ...given, task: `${given.task}\nUse the skill ${skill.name}.` };
    }
    if (agent.memory && (!brief.written || isReached(brief))) {
      const { recall } = await import("../memory/recall.js");
      brief = { ...brief, recalled: await recall(ctx, brief.task) };
    }
    if (brief.written || plans(agent) || mustPlan(ctx)) {
      const ending = await runGraph(graphFor(ctx), leadNodes, brief.written ? DISPATCH : "plan", {
        ctx,
        brief,
      });
      if (skill && ending.error) recordBrief(ctx, brief);
      return ending;
    }
    recordBrief(ctx, brief);
    return runGraph<Loop>(graphFor(ctx), employeeNodes, "think", {
      ctx,
      brief,
      turns: [],
      results: {},
      resultIds: new Map(),
      skills: skill && !runnable ? [skill] : [],
      abridged: false,
    });
  };
}
