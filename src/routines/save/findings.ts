import { type Json, shorten, stringsIn } from "../../core/json.js";
import { REMEMBER } from "../../core/memory.js";
import type { Graph, Organisation } from "../../core/organisation.js";
import { type Permissions, rule } from "../../core/permissions.js";
import { demandsWrite, type Step, type Steps } from "../../core/plan.js";
import { withoutReferences } from "../../core/references.js";
import { isRoutineTool } from "../../core/routine-tools.js";
import type { EffectRow, PendingRow } from "../../core/store.js";
import type { Evidence } from "../evidence.js";
import type { Recording } from "../recording.js";
import { isLive, stepsIn } from "../steps.js";
import { isSql } from "../wording.js";

const SHOWN_CHARS = 160;

/** The inputs' defaults, and each argument, task and prompt that is more than references. */
export function literalsIn({ inputs, steps }: Pick<Graph, "inputs" | "steps">): string[] {
  const defaults = Object.entries(inputs).map(([name, input]) => [`inputs.${name}`, input.default] as const);
  const written = [...stepsIn(steps)].flatMap(([path, { task, prompt, with: given = {} }]) =>
    [["task", task] as const, ["prompt", prompt] as const, ...Object.entries(given)].map(
      ([name, value]) => [`${path}: ${name}`, value] as const,
    ),
  );
  const isLiteral = (value?: Json) =>
    typeof value === "string" ? withoutReferences(value).trim() !== "" : value !== undefined;
  return [...defaults, ...written]
    .filter(([, value]) => isLiteral(value))
    .map(([place, value]) => `${place} = ${shorten(JSON.stringify(value), SHOWN_CHARS)}`);
}

/** `thinking` names the skills that called a model in the run, which their files need not show. */
export function modelStepsIn(steps: Steps, organisation: Organisation, thinking: Set<string>): string[] {
  const { skills, graphs } = organisation;
  const anyIn = (inner: Steps = {}) => modelStepsIn(inner, organisation, thinking).length > 0;
  const thinks = ({ skill: name, graph, task, prompt, steps: inner }: Step): boolean => {
    if (graph !== undefined) return anyIn(graphs[graph]?.steps);
    if (name === undefined) return prompt !== undefined || (task !== undefined && !inner);
    const { plan, entry } = skills[name] ?? {};
    return thinking.has(name) || (plan ? anyIn(plan.steps) : !entry);
  };
  return [...stepsIn(steps)].filter(([, step]) => thinks(step)).map(([path]) => path);
}

/** The tools that the run changed something with, and that no rule allows. */
export function askingTools(layers: Permissions[], effects: EffectRow[]): string[] {
  const asking = effects.filter(
    ({ tool, args }) =>
      tool !== REMEMBER && !isRoutineTool(tool) && (rule(layers, tool, args)?.verdict ?? "ask") === "ask",
  );
  return [...new Set(asking.map(({ tool }) => tool))].sort();
}

/** A write that the run had no need of has shown no tool to offer a rule for. */
export function untriedWrites({ permissions, steps }: Graph, { planned }: Evidence): string[] {
  const untried = planned.filter(
    ({ step, calls }) => demandsWrite(step.effects) && !calls.some(({ writes }) => writes),
  );
  if (permissions?.allow?.length || ![...stepsIn(steps)].some(([, step]) => isLive(step))) return [];
  const agents = new Set(untried.flatMap(({ step }) => step.agent?.split("/").at(-1) ?? []));
  return [...agents].map(
    (agent) =>
      `${agent} had a task that this run had no need of, so it is untried. Its writes will wait for approval unless a rule allows them.`,
  );
}

/** What a person changed or refused during the run is in no plan. */
export function overruled(pending: PendingRow[]): string[] {
  return pending.flatMap(({ kind, tool, step, decided }) => {
    const decision = kind === "approval" ? decided?.decision : undefined;
    if (decision?.action === "approve" && decision.args)
      return `The arguments of ${tool} at ${step} were edited before approval. The graph does not have that edit.`;
    return decision?.action === "reject"
      ? `A call to ${tool} at ${step} was rejected. The graph may make it again.`
      : [];
  });
}

const OWN_CLOCK = /'now'|\bcurrent_(date|timestamp)\b|\bnow\(\)/i;

/** How the graph's runs will differ from the one that it was saved from. */
export function* differences(
  { row, opening }: Recording,
  graph: Graph,
  { agents, graphs }: Organisation,
): Generator<string> {
  if (opening.history.length > 0) yield "The run was part of a conversation, which the graph will not see.";
  if (row.job.model) yield `The run used the model ${row.job.model}. In the graph, each agent uses its own.`;
  for (const [path, step] of stepsIn(graph.steps)) {
    if ([...stringsIn(step.with)].some((text) => isSql(text) && OWN_CLOCK.test(text)))
      yield `The step ${path} reads the database's clock, so a late slot, a backfill or a rehearsal will use the wrong day.`;
    if (row.job.graph !== undefined) continue;
    if (graphs[step.graph ?? ""]?.permissions?.allow?.length)
      yield `The graph ${step.graph} will now run under its own \`allow\` rules, which a request is not given.`;
    // Of a path, only the last agent's review judges a task or a skill.
    const judged = step.steps || step.tool ? [] : (step.agent?.split("/").slice(-1) ?? []);
    for (const name of (step.agent?.split("/") ?? []).filter(
      (each) => agents[each]?.review && !judged.includes(each),
    ))
      yield `The work of ${name} is now written steps, which its review does not judge.`;
  }
}
