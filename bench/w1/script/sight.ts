import { type Body, textOf } from "../prompt.js";
import { callsOf, memberOf, partOf, type Sink, type sourceOf, type Workload } from "../workload.js";

/** A value shorter than this costs less to type than to refer to. */
export const SHORT_CHARS = 100;

/** All that the scripted model can draw on. It hands out data only if the prompt holds all of it. */
export interface Sight {
  workload: Workload;
  body: Body;
  text: string;
  role: string;
  week: string;
  /** A source's part, if the prompt holds it. */
  part(source: string): string | undefined;
  /** The part that a source can give, if the prompt holds all that its tool returned. */
  workOf(source: string): string | undefined;
  /** The arguments of a write's calls, typed out, if the prompt holds all the parts that it needs. */
  typed(sink: Sink): object[] | undefined;
  /** The arguments of one call, from values that stand for data. */
  call(sink: Sink, values: string[]): object;
}

function roleIn({ agents }: Workload, body: Body, text: string): string {
  const opening = body.messages[0] && textOf(body.messages[0]);
  const role =
    new RegExp(`You are (generalist|${Object.keys(agents).join("|")})\\.`).exec(text)?.[1] ??
    Object.entries(agents).find(([, { job }]) => opening?.includes(job))?.[0];
  if (!role) throw new Error("The prompt gives no role.");
  return role;
}

/** Piece by piece and in order, since frameworks number the lines or wrap them in JSON. */
function holds(text: string, pieces: string[]): boolean {
  let at = 0;
  for (const piece of pieces) {
    at = text.indexOf(piece, at);
    if (at < 0) return false;
  }
  return true;
}

export function look(workload: Workload, body: Body, text: string): Sight {
  const week = /\bweek (w\d+)/.exec(text)?.[1];
  if (!week) throw new Error("The prompt names no week.");

  function partIf(role: string, shown: (source: ReturnType<typeof sourceOf>) => string) {
    const { source } = memberOf(workload, role);
    if (!source || shown(source).length > 2 * text.length) return undefined;
    const pieces = source.rows?.flatMap(Object.values) ?? shown(source).split("\n");
    return holds(text, pieces) ? partOf(source) : undefined;
  }

  function forWeek({ told = "" }: Sink, args: object): object {
    if (!text.includes(told)) throw new Error(`The prompt does not name ${told}.`);
    return { week, ...args };
  }

  const part = (role: string) => partIf(role, partOf);
  return {
    workload,
    body,
    text,
    week,
    role: roleIn(workload, body, text),
    part,
    workOf: (role) => partIf(role, ({ read }) => read),
    typed: (sink) =>
      sink.from.every(part) ? callsOf(workload, sink).map((args) => forWeek(sink, args)) : undefined,
    call: (sink, values) => forWeek(sink, sink.args(values)),
  };
}

/** What every lead says to every member, in every framework. */
export const taskFor = ({ week }: Sight): string => `Your part of week ${week}, please.`;
