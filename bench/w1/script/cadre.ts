// How the scripted model acts in Cadre. It uses a name, a handle or a tool only where its prompt shows one.
import { callTo, type Reply } from "../prompt.js";
import { employeesOf, memberOf, partOf, sourceOf } from "../workload.js";
import { SHORT_CHARS, type Sight, taskFor } from "./sight.js";

function shown({ text }: Sight, words: string): string {
  if (!text.includes(words)) throw new Error(`The prompt does not show ${words}.`);
  return words;
}

function argumentsOf(sight: Sight): object {
  const { workload, role, week, text } = sight;
  const { sink } = memberOf(workload, role);
  if (!sink) return { week };
  const sources = sink.from.map((name) => sourceOf(workload, name));
  const [typed] = (sources.every((source) => partOf(source).length < SHORT_CHARS) && sight.typed(sink)) || [];
  if (typed) return typed;
  const row = sources[0]?.rows?.[0];
  const pattern = row ? /(?<=":")ROW_[\w@.]+/g : /^\$\{\{ inputs\.[\w-]+ \}\}(?= holds:)/gm;
  const handles = text.slice(text.indexOf("You are ")).match(pattern) ?? [];
  const needed = row ? Object.keys(row).length : sources.length;
  if (handles.length !== needed) throw new Error(`The prompt shows ${handles.length} of ${needed} handles.`);
  return sight.call(sink, handles);
}

/** The director's steps for these employees. Those after a condition or a list of rows go inside it. */
function outline(sight: Sight, [role, ...rest]: string[], inside = false): object[] {
  if (role === undefined) return [];
  const { source } = memberOf(sight.workload, role);
  const [task, agent] = [taskFor(sight), shown(sight, role)];
  if (source?.condition) {
    const question = `${source.condition.question} It is week ${sight.week}.`;
    return [{ if: question, agent, then: outline(sight, rest, true), otherwise: [] }];
  }
  if (source?.rows)
    return [
      { forEach: `${sight.workload.rows} in week ${sight.week}`, agent, then: outline(sight, rest, true) },
    ];
  const step = source
    ? { find: task, agent, ...(!inside && { parallel: true }) }
    : { do: task, agent, ...(!inside && { first: [] }) };
  return [step, ...outline(sight, rest, inside)];
}

function stepsOf(sight: Sight): object[] {
  const { workload, role } = sight;
  if (role === "director") return outline(sight, employeesOf(workload));
  const { tool, source } = memberOf(workload, role);
  const call = { id: "call", tool: shown(sight, `office.${tool}`), with: argumentsOf(sight) };
  if (!source?.analysis) return [call];
  const result = `${shown(sight, "${{ steps.")}call.output }}`;
  return [call, { id: "analysis", prompt: `${taskFor(sight)}\n${result}` }];
}

/** The reply to a prompt that asks whether a condition is met. Undefined for any other prompt. */
function verdictOf(sight: Sight): string | undefined {
  for (const [role, { source }] of Object.entries(sight.workload.agents)) {
    if (!source?.condition || !sight.text.includes(`Question: ${source.condition.question}`)) continue;
    const finding = sight.part(role);
    if (!finding) throw new Error("A condition is to be judged on data that the prompt does not hold.");
    return JSON.stringify({ finding, answer: source.condition.isMet(finding) ? "yes" : "no" });
  }
  return undefined;
}

export function playCadre(sight: Sight): Reply {
  const { workload, body, role } = sight;
  if (body.response_format) return verdictOf(sight) ?? JSON.stringify({ steps: stepsOf(sight) });
  const { tool = "", source } = memberOf(workload, role);
  if (body.tools && !body.messages.some((message) => message.role === "tool")) {
    const call = callTo(body, tool, argumentsOf(sight));
    return source?.analysis ? [call] : [call, callTo(body, "finish", {})];
  }
  const analysis = source?.analysis && sight.workOf(role);
  if (!analysis) throw new Error(`${role} is asked for an analysis of data that it has not been shown.`);
  return analysis;
}
