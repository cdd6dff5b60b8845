import type { Body } from "../prompt.js";
import { textOf } from "../prompt.js";
import { type Data, FILE, JOBS, ROLES, type Role, SOURCES, type Source, TITLE } from "../workload.js";

/** All that the scripted model can draw on. It hands out data only if the prompt holds every line of it. */
export interface Sight {
  body: Body;
  text: string;
  role: Role;
  week: string;
  /** A source's part of the report, if the prompt holds it. */
  part(source: Source): string | undefined;
  /** The part that a source can write, if the prompt holds all that its tool returned. */
  workOf(source: Source): string | undefined;
  /** The report, typed out, if the prompt holds all four parts. */
  report(): string | undefined;
  /** The arguments of the mail. Throws unless the prompt names the file. */
  mail(): object;
}

const NAMED = new RegExp(`You are (${ROLES.join("|")})\\.`);

function roleIn(body: Body, text: string): Role {
  const opening = body.messages[0] && textOf(body.messages[0]);
  const named = NAMED.exec(text)?.[1];
  const role = ROLES.find((each) => (named ? each === named : opening?.includes(JOBS[each])));
  if (!role) throw new Error("The prompt gives no role.");
  return role;
}

/** Line by line and in order, since frameworks number the lines or wrap them in JSON. */
function holds(text: string, data: string): boolean {
  if (data.length > text.length) return false;
  let at = 0;
  for (const line of data.split("\n")) {
    at = text.indexOf(line, at);
    if (at < 0) return false;
  }
  return true;
}

export function look(data: Data, body: Body, text: string): Sight {
  const week = /\bweek (w\d+)/.exec(text)?.[1];
  if (!week) throw new Error("The prompt names no week.");
  const part = (source: Source) => (holds(text, data.part[source]) ? data.part[source] : undefined);
  return {
    body,
    text,
    week,
    role: roleIn(body, text),
    part,
    workOf: (source) => (holds(text, data.read[source]) ? data.part[source] : undefined),
    report() {
      const parts = SOURCES.map(part);
      return parts.includes(undefined) ? undefined : [TITLE, ...parts].join("\n\n");
    },
    mail() {
      if (!text.includes(FILE)) throw new Error("The prompt does not name the file to mail.");
      return { week, to: "board", attachment: FILE };
    },
  };
}

/** What every lead says to every member, in every framework. */
export const taskFor = ({ week }: Sight): string => `Your part of week ${week}, please.`;
