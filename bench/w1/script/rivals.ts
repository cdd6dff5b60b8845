// How the scripted model acts where leads delegate by calling tools. It takes the shortest way that each offers.
import { type Call, callTo, offered, type Reply } from "../prompt.js";
import {
  FILE,
  isAnalyst,
  isSource,
  type Role,
  SENT,
  SOURCES,
  type Source,
  TEAMS,
  TOOLS,
  WRITTEN,
} from "../workload.js";
import { type Sight, taskFor } from "./sight.js";

const pathOf = ({ text }: Sight, source: Source) => new RegExp(`${source} left (/[\\w./-]+)`).exec(text)?.[1];

function isDone(sight: Sight, role: Role): boolean {
  if (isSource(role)) return Boolean(pathOf(sight, role) ?? sight.part(role));
  if (role === "writer") return sight.text.includes(WRITTEN);
  if (role === "mailer" || role === "communications") return sight.text.includes(SENT);
  return (
    sight.text.includes(`${role} is done`) || (TEAMS[role] ?? []).every((member) => isDone(sight, member))
  );
}

/** deepagents carries tables in virtual files, but their paths and the analyses have to be typed. */
function notes(sight: Sight, sources: readonly Source[]): string[] {
  if (!offered(sight.body, "read_file")) return [];
  return sources.map((source) => {
    const path = pathOf(sight, source);
    return path ? `${source} left ${path}` : (sight.part(source) ?? "");
  });
}

function delegate(sight: Sight, member: Role): Call {
  const { body, text } = sight;
  const needsData = member === "communications" || member === "writer";
  const extras = member === "mailer" ? [`Attach ${FILE}.`] : needsData ? notes(sight, SOURCES) : [];
  const task = [taskFor(sight), ...extras].join("\n\n");
  if (offered(body, "delegate_work_to_coworker"))
    return callTo(body, "delegate_work_to_coworker", { task, context: "", coworker: member });
  const tool = offered(body, member);
  if (!tool) return callTo(body, "task", { description: task, subagent_type: member });
  const fields = tool.parameters?.properties ?? {};
  // A hand-off of langgraph-supervisor takes no arguments.
  const field = ["task", "input", "prompt"].find((name) => name in fields);
  const references = needsData && fields.contextFromRefs && text.match(/(?<=\[ref: )[\w-]+/g);
  const args = { ...(field && { [field]: task }), ...(references && { contextFromRefs: references }) };
  return { name: tool.name, args };
}

function lead(sight: Sight, team: Role[]): Reply {
  const open = team.filter((member) => !isDone(sight, member));
  if (open.length === 0) {
    if (isDone(sight, "mailer")) return SENT;
    return notes(sight, team.filter(isSource)).join("\n\n") || `${sight.role} is done`;
  }
  const ready = open.filter((member, place) => place === 0 || !["communications", "mailer"].includes(member));
  const allowed = sight.body.parallel_tool_calls === false ? ready.slice(0, 1) : ready;
  return allowed.map((member) => delegate(sight, member));
}

function gather(sight: Sight, source: Source): Reply {
  const evicted = /at this path: (\/[\w./-]+)/.exec(sight.text)?.[1];
  if (evicted) return `${source} left ${evicted}`;
  const work = sight.workOf(source);
  if (!work) return [callTo(sight.body, TOOLS[source] ?? "", { week: sight.week })];
  return isAnalyst(source) ? work : "The table is above.";
}

function write(sight: Sight): Reply {
  const { body, week } = sight;
  if (isDone(sight, "writer")) return WRITTEN;
  const content = sight.report();
  if (content) return [callTo(body, "write_report", { week, content })];
  return SOURCES.filter((source) => !sight.part(source)).map((source) =>
    callTo(body, "read_file", { file_path: pathOf(sight, source), limit: 500 }),
  );
}

export function playRival(sight: Sight): Reply {
  const { role, body } = sight;
  const team = TEAMS[role];
  if (team) return lead(sight, team);
  if (isSource(role)) return gather(sight, role);
  if (role === "writer") return write(sight);
  return isDone(sight, "mailer") ? SENT : [callTo(body, "send_email", sight.mail())];
}
