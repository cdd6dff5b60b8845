// How the scripted model acts where leads delegate by calling tools. It takes the shortest way that each offers.
import { type Call, callTo, offered, type Reply } from "../prompt.js";
import { employeesOf, memberOf, needsOf, type Sink, sourceOf } from "../workload.js";
import { SHORT_CHARS, type Sight, taskFor } from "./sight.js";

const pathOf = ({ text }: Sight, source: string) => new RegExp(`${source} left (/[\\w./-]+)`).exec(text)?.[1];
const placeholderOf = ({ text }: Sight, source: string) =>
  text.includes(`{{${source}}}`) ? `{{${source}}}` : undefined;

function isDone(sight: Sight, role: string): boolean {
  const { source, sink, team = [] } = memberOf(sight.workload, role);
  if (source) return Boolean(pathOf(sight, role) ?? placeholderOf(sight, role) ?? sight.part(role));
  if (sink) return sight.text.includes(sink.reply);
  const last = team.at(-1) as string;
  if (memberOf(sight.workload, last).sink) return isDone(sight, last);
  return sight.text.includes(`${role} is done`) || team.every((member) => isDone(sight, member));
}

/** Whether the prompt shows that a condition is not met. */
const isNotNeeded = (sight: Sight): boolean =>
  Object.entries(sight.workload.agents).some(([role, { source }]) => {
    const finding = source?.condition && sight.part(role);
    return finding && !source.condition?.isMet(finding);
  });

/** Short parts are typed. deepagents carries tables in virtual files, but their paths and the analyses are typed too. */
function notes(sight: Sight, sources: string[]): string[] {
  return sources.flatMap((source) => {
    const [path, part = ""] = [pathOf(sight, source), sight.part(source)];
    if (path) return `${source} left ${path}`;
    return part && (part.length < SHORT_CHARS || offered(sight.body, "read_file")) ? part : [];
  });
}

function delegate(sight: Sight, member: string): Call {
  const { workload, body, text } = sight;
  const needs = needsOf(workload, member);
  const told = memberOf(workload, member).sink?.told;
  const task = [taskFor(sight), ...(told ? [`Attach ${told}.`] : notes(sight, needs))].join("\n\n");
  if (offered(body, "delegate_work_to_coworker"))
    return callTo(body, "delegate_work_to_coworker", { task, context: "", coworker: member });
  const tool = offered(body, member);
  if (!tool) return callTo(body, "task", { description: task, subagent_type: member });
  const fields = tool.parameters?.properties ?? {};
  // A hand-off of langgraph-supervisor takes no arguments.
  const field = ["task", "input", "prompt"].find((name) => name in fields);
  const references = needs.length > 0 && fields.contextFromRefs && text.match(/(?<=\[ref: )[\w-]+/g);
  const args = { ...(field && { [field]: task }), ...(references && { contextFromRefs: references }) };
  return { name: tool.name, args };
}

function lead(sight: Sight, team: string[]): Reply {
  const { workload, role, body } = sight;
  const open = team.filter((member) => !isDone(sight, member));
  const last = memberOf(workload, employeesOf(workload, role).at(-1) as string).sink;
  if (last && (open.length === 0 || sight.text.includes(last.reply))) return last.reply;
  if (open.length === 0) return notes(sight, team).join("\n\n") || `${role} is done`;
  if (isNotNeeded(sight)) return "Nothing is needed.";
  const ready = open.filter((member, place) => place === 0 || !memberOf(workload, member).waits);
  const allowed = body.parallel_tool_calls === false ? ready.slice(0, 1) : ready;
  return allowed.map((member) => delegate(sight, member));
}

const read = (sight: Sight, role: string): Call =>
  callTo(sight.body, memberOf(sight.workload, role).tool ?? "", { week: sight.week });

function gather(sight: Sight): Reply {
  const { workload, role } = sight;
  const evicted = /at this path: (\/[\w./-]+)/.exec(sight.text)?.[1];
  if (evicted) return `${role} left ${evicted}`;
  const work = sight.workOf(role);
  if (!work) return [read(sight, role)];
  return sourceOf(workload, role).analysis || work.length < SHORT_CHARS ? work : "The table is above.";
}

/** The calls of a write, with a placeholder wherever the prompt offers one. `part` gives the other values. */
function writes(sight: Sight, role: string, part: Sight["part"]): Call[] | undefined {
  const { workload, body } = sight;
  const { tool = "", sink } = memberOf(workload, role) as { tool?: string; sink: Sink };
  const [first = ""] = sink.from;
  const row = first && sourceOf(workload, first).rows?.[0];
  if (row && !placeholderOf(sight, first)) return sight.typed(sink)?.map((args) => callTo(body, tool, args));
  const values = row
    ? Object.keys(row).map((column) => `{{${first}.${column}}}`)
    : sink.from.flatMap((source) => placeholderOf(sight, source) ?? part(source) ?? []);
  return values.length < sink.from.length ? undefined : [callTo(body, tool, sight.call(sink, values))];
}

function write(sight: Sight, sink: Sink): Reply {
  if (isDone(sight, sight.role)) return sink.reply;
  const unread = sink.from.filter((source) => !sight.part(source));
  return (
    writes(sight, sight.role, sight.part) ??
    unread.map((source) => callTo(sight.body, "read_file", { file_path: pathOf(sight, source), limit: 500 }))
  );
}

export function playRival(sight: Sight): Reply {
  const { team, sink } = memberOf(sight.workload, sight.role);
  return team ? lead(sight, team) : sink ? write(sight, sink) : gather(sight);
}

/** One agent with every tool. It reads all that it may need at once, and makes its analyses as it writes. */
export function playFlat(sight: Sight): Reply {
  const { workload } = sight;
  const open = employeesOf(workload).filter((role) => !isDone(sight, role) && !sight.workOf(role));
  const sources = open.filter((role) => memberOf(workload, role).source);
  if (sources.length > 0) return sources.map((role) => read(sight, role));
  if (open[0] === undefined || isNotNeeded(sight)) return "Nothing more is needed.";
  return writes(sight, open[0], sight.workOf) ?? "The data is missing.";
}
