// How the scripted model acts in Cadre: it writes plans, and uses a handle only where its prompt shows one.
import { callTo, type Reply } from "../prompt.js";
import { isAnalyst, isSource, type Role, SENT, TEAMS, TITLE, TOOLS, WRITTEN } from "../workload.js";
import { type Sight, taskFor } from "./sight.js";

const NEEDS: Partial<Record<Role, Role[]>> = {
  communications: ["research", "operations"],
  mailer: ["writer"],
};
const WRITERS: Role[] = ["communications", "writer", "mailer"];

function shown({ text }: Sight, words: string): string {
  if (!text.includes(words)) throw new Error(`The prompt does not show ${words}.`);
  return words;
}

const handle = (sight: Sight, path: string) => shown(sight, `\${{ ${path} }}`);

function argumentsOf(sight: Sight): object {
  const { role, week } = sight;
  if (role === "mailer") return sight.mail();
  if (role !== "writer") return { week };
  const parts = [TITLE, handle(sight, "inputs.research"), handle(sight, "inputs.operations")];
  return { week, content: parts.join("\n\n") };
}

function stepsOf(sight: Sight): object[] {
  const { role } = sight;
  const team = TEAMS[role];
  if (team) {
    return team.map((member) => ({
      agent: shown(sight, member),
      task: taskFor(sight),
      needs: NEEDS[member],
      effects: WRITERS.includes(member) ? "required" : undefined,
    }));
  }
  const call = { id: "call", tool: shown(sight, `office.${TOOLS[role]}`), with: argumentsOf(sight) };
  if (!isAnalyst(role)) return [call];
  const result = `${shown(sight, "${{ steps.")}call.output }}`;
  return [call, { id: "analysis", prompt: `${taskFor(sight)}\n${result}` }];
}

export function playCadre(sight: Sight): Reply {
  const { body, role } = sight;
  if (body.response_format) return JSON.stringify({ steps: stepsOf(sight), next: "finish" });
  const answered = body.messages.some((message) => message.role === "tool");
  if (body.tools && !answered) return [callTo(body, TOOLS[role] ?? "", argumentsOf(sight))];
  if (!isSource(role)) return shown(sight, role === "writer" ? WRITTEN : SENT);
  if (!isAnalyst(role)) return handle(sight, "results.r1");
  const analysis = sight.workOf(role);
  if (!analysis) throw new Error(`${role} is asked for an analysis of data that it has not been shown.`);
  return analysis;
}
