// Waits for a reply or an event are offered only to a task that speaks of one, so that no other prompt grows.

import type { JsonObject } from "../../core/json.js";
import type { Assignment } from "../graph.js";
import { MOST_READ_CHARS } from "./cues.js";

const REPLY = /\b(repl(y|ies|ied)|respond(s|ed)?|response|(hears?|writes?|gets?) back)\b|回复|回信|答复/i;
const EVENT = /\b(a?wait\w*|until|when|once)\b.{0,80}\b(event|signal)s?\b|(等|收到).{0,30}(事件|信号)/i;

const TEXT = { type: "string" };
const closed = (properties: JsonObject): JsonObject => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

const WAITS = {
  reply: {
    outline: closed({ wait: TEXT, for: { type: "string", enum: ["reply"] } }),
    listed: closed({ replies: TEXT }),
    toLead:
      '{"wait": "3d", "for": "reply"} waits at most that long for answers to the mail that the step before it sent.',
    toEmployee:
      '{id, wait: {replies: ID}, timeout: "3d"} waits for answers to the mail that the step ID sent.',
  },
  event: {
    outline: closed({ wait: TEXT, for: TEXT, key: TEXT }),
    listed: closed({ event: TEXT, key: TEXT }),
    toLead:
      '{"wait": "30d", "for": EVENT, "key": KEY} waits at most that long for the event that the task names.',
    toEmployee:
      '{id, wait: {event, key}, timeout: "30d", default: null} waits for the event that the task names.',
  },
};

/** What to add to a planner's prompt and schema. All of it is empty for most tasks. */
export function waitsFor({ ctx, brief }: Pick<Assignment, "ctx" | "brief">) {
  const words = brief.task.slice(0, MOST_READ_CHARS);
  const waits = [
    ...(ctx.run.settings.env.IMAP_HOST?.trim() && REPLY.test(words) ? [WAITS.reply] : []),
    ...(EVENT.test(words) ? [WAITS.event] : []),
  ];
  const told = (lines: string[], last: string) =>
    waits.length > 0 ? `\n\n${[...lines, last].join("\n")}` : "";
  const fields: JsonObject = {
    wait: { anyOf: [TEXT, ...waits.map(({ listed }) => listed)] },
    timeout: TEXT,
    default: { type: "null" },
  };
  return {
    steps: waits.map(({ outline }) => outline),
    fields: waits.length > 0 ? fields : {},
    toLead: told(
      waits.map(({ toLead }) => toLead),
      'To act on what came, follow it with an "if" whose agent is "nobody".',
    ),
    toEmployee: told(
      waits.map(({ toEmployee }) => toEmployee),
      "Its output is what came.",
    ),
  };
}
