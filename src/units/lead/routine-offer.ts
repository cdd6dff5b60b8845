// What the director is told of the graphs, and the steps by which it runs and schedules them.

import { asText, shorten } from "../../core/json.js";
import type { Graph } from "../../core/organisation.js";
import { pauseAt, pausesOf } from "../../core/pauses.js";
import type { Assignment } from "../graph.js";
import { tokensIn } from "../prompts.js";
import { MOST_READ_CHARS } from "./cues.js";

const WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const UNIT = `(?:${WEEKDAY}|(?:week|work)?day|weekend|morning|afternoon|evening|night|minute|hour|week|fortnight|month|quarter|year)`;
const WHICH =
  "(?:other|working|business|half(?: an)?|first|second|third|last|two|three|four|five|six|ten|\\d+(?:st|nd|rd|th)?)";
const HOW_OFTEN = "(?:hourly|daily|nightly|weekly|monthly|quarterly)";
const RECURRING = new RegExp(
  [
    `\\b(?:every|each) (?:${WHICH} ){0,2}${UNIT}s?\\b(?!'| of (?:last|this|the last))`,
    "\\bevery (?:mon|tue|wed|thu|fri|sat|sun)\\b",
    `\\b(?:once|twice) (?:an?|per) ${UNIT}\\b`,
    `(?:^|, )${HOW_OFTEN}\\b[, ]+(?:at|on|mail|send|post)\\b`,
    `\\b${HOW_OFTEN}(?: at | on |[.!]?$)`,
    `(?:^|\\bon )(?:${WEEKDAY}|weekday)s\\b`,
    "每(?:[\\d两二三四五六十半]{1,3})?(?:天|日|晚|周|星期|个?礼拜|个?星期|个?月|个?季度|年|个?小时|分钟|个?工作日|隔|逢)(?!的)",
  ].join("|"),
  "i",
);
const MANAGING =
  /\b(?:(?:re)?schedul\w+|routines?|pause\w*|resume|unpause|automatic\w*)\b|定时|例行|暂停|恢复/i;
/** These are about a schedule only if the request also speaks of a graph that has one. */
const CHANGING =
  /\b(?:stop|cancel|skip|suspend|disable|enable|restart|move|change|no (?:more|longer)|(?:turn|switch)\b.{0,60}\b(?:off|on))\b|停|取消|不要再|别再|改[到成为在]/i;
const MOST_GRAPH_TOKENS = 1500;

/** Whether the director is reading the user's own request. No task further down can start or schedule a graph. */
export const isUsersRequest = ({ ctx: { run, agent, step, readOnly } }: Assignment): boolean =>
  step === "" && agent.name === run.organisation.director && run.job.request !== undefined && !readOnly;

export const asksForRoutine = (assignment: Assignment): boolean =>
  isUsersRequest(assignment) && RECURRING.test(assignment.brief.task.slice(0, MOST_READ_CHARS));

export interface RoutineOffer {
  /** The names of the graphs that it is shown, and a line for each. */
  graphs: string[];
  lines: string[];
  /** The request speaks of something recurring, or of the schedules that there are. */
  creates: boolean;
  manages: boolean;
}

async function lineOf(
  { ctx }: Assignment,
  { name, description, inputs, schedules }: Graph,
  manages: boolean,
) {
  const taken = Object.entries(inputs).map(([input, { default: usual }]) =>
    usual === undefined ? input : `${input} = ${shorten(asText(usual), 40)}`,
  );
  const times = schedules.map(({ cron, timezone }) => `${cron} ${timezone ?? ""}`.trim());
  const pauses = manages && times.length > 0 ? await pausesOf(ctx.run.store, name) : [];
  const pause = pauseAt(pauses, Date.now(), schedules[0]?.timezone ?? "UTC");
  const state = pause ? `, paused${pause.until ? ` until ${pause.until}` : ""}` : "";
  const when = times.length > 0 ? ` [runs at ${times.join("; ")}${state}]` : "";
  return `- ${name}(${taken.join(", ")}): ${shorten(description, 200)}${when}`;
}

const wordsIn = (text: string) =>
  new Set(
    text
      .toLowerCase()
      .match(/[a-z]{4,}|\p{Script=Han}{2}/gu)
      ?.map((word) => word.replace(/s$/, "")),
  );

const spaced = (text: string) => text.toLowerCase().replace(/[\s_-]+/g, " ");

/** A graph that only events start is about what they bring, so it is of no use to a request that does not name it. */
const isOfUse = ({ name, triggers, schedules }: Graph, request: string) =>
  !triggers || schedules.length > 0 || spaced(request).includes(spaced(name));

/**
 * Every graph of use, if they all fit a small part of the model's context. Otherwise those whose names the request
 * has a word of, the closest first, and the scheduled ones if it speaks of schedules.
 */
export async function routineOffer(assignment: Assignment, contextTokens: number): Promise<RoutineOffer> {
  const request = assignment.brief.task.slice(0, MOST_READ_CHARS);
  const graphs = isUsersRequest(assignment) ? Object.values(assignment.ctx.run.organisation.graphs) : [];
  const all = graphs.filter((graph) => isOfUse(graph, request));
  const creates = asksForRoutine(assignment);
  const asked = wordsIn(request);
  const shared = (text: string) => [...wordsIn(text)].filter((word) => asked.has(word)).length;
  const isChanged = ({ name, description, schedules }: Graph) =>
    schedules.length > 0 && CHANGING.test(request) && (shared(name) > 0 || shared(description) > 1);
  const manages = all.length > 0 && (creates || MANAGING.test(request) || all.some(isChanged));
  const listed = await Promise.all(
    all.map(async (graph) => ({ graph, line: await lineOf(assignment, graph, manages) })),
  );
  const closeness = ({ name, description, schedules }: Graph) =>
    (shared(name) > 0 ? shared(`${name} ${description}`) : 0) + (manages && schedules.length > 0 ? 2 : 0);
  let room = Math.min(MOST_GRAPH_TOKENS, contextTokens / 64);
  const fitsWhole = tokensIn(listed.map(({ line }) => line).join("\n")) <= room;
  const shown = fitsWhole
    ? listed
    : listed
        .filter(({ graph }) => closeness(graph) > 1)
        .sort((a, b) => closeness(b.graph) - closeness(a.graph))
        .filter(({ line }, at) => {
          room -= tokensIn(line);
          return room >= 0 || at === 0;
        });
  return {
    graphs: shown.map(({ graph }) => graph.name),
    lines: shown.map(({ line }) => line),
    creates,
    manages: manages && shown.length > 0,
  };
}
