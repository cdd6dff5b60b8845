// What a planner reads: its brief, then each of its plans with what came of it, then any repair.
import { asText, shorten } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import { isLead } from "../../core/organisation.js";
import { alreadyDone } from "../../effects/ledger.js";
import { askPerson } from "../../journal/wait.js";
import { SMALL_RESULT_CHARS } from "../brief.js";
import type { Assignment, Progress } from "../graph.js";
import { modelOf, recordedReply } from "../model-call.js";
import { glimpse } from "../preview.js";
import { briefText, history, render } from "../prompts.js";
import { remindersFor } from "./cues.js";
import type { Offer, Terms } from "./offer.js";
import { failuresIn, hasSteps, type Round, stepsOf, viewsOf } from "./rounds.js";

/** A planner needs to know what an input is, and not all that it holds. It can `look`, with no steps, for more. */
const INPUT_PREVIEW_CHARS = 400;
const MOST_LISTED_WRITES = 20;
const WAIVER =
  'If what you have read shows that nothing has to be changed, give no steps, "next": "not_needed" and the reason as "output".';

export const questionOf = (round: Round) => ({ question: asText(round.plan.output) });

/** What came of a round, as the planner is told. */
async function news(
  { ctx, brief }: Assignment,
  round: Round,
  turn: number,
  chars: number,
  waivable: boolean,
) {
  const failed = failuresIn(ctx, round).length > 0;
  if (round.next === "ask" && !failed) {
    const answer = await askPerson(ctx, `plan${turn}`, questionOf(round));
    return `The user answers: ${"answer" in answer ? asText(answer.answer) : ""}`;
  }
  if (!hasSteps(round)) return briefText(ctx, brief, chars);
  const lead = isLead(ctx.agent);
  const ended = stepsOf(ctx, round);
  const views = await viewsOf(ctx, ended);
  const room = failed && round.next !== "look" ? INPUT_PREVIEW_CHARS : chars;
  const steps = ended.map(({ id, outcome: { status, error } }) => ({
    id,
    error: status === "blocked" ? "a step that it needs failed." : error && shorten(error.message, 1000),
    skipped: status === "skipped",
    // An employee that may still call tools reads nothing that they returned.
    text:
      failed && !lead
        ? ""
        : glimpse(
            views[id]?.output ?? null,
            room,
            ctx.run.results,
            ctx.run.results.withData(views[id]?.output ?? null, views[id]?.text),
          ) || "(nothing)",
  }));
  const done = ended.flatMap(({ segment }) => alreadyDone(ctx, `${ctx.scope}/${segment}`));
  return render("results", {
    steps,
    done: done.slice(-MOST_LISTED_WRITES),
    failed,
    lead,
    waiver: waivable && WAIVER,
  });
}

/** A round in the form in which the planner is to reply. */
function asWritten({ outline, plan, next, remember }: Round, lead: boolean): string {
  if (outline) return JSON.stringify(outline);
  const steps = Object.entries(plan.steps).map(([id, step]) => {
    const { agent, task, effects } = step;
    const kind = effects === "read" ? "find" : effects === "required" ? "do" : undefined;
    return lead && kind && task
      ? { [kind]: task, agent: agent?.split("/").at(-1), ...(kind === "do" && { first: [] }) }
      : { id, ...step };
  });
  return JSON.stringify({ steps, next, output: plan.output, remember });
}

export async function conversation(assignment: Assignment, rounds: Round[], offer: Offer, terms: Terms) {
  const { ctx, brief } = assignment;
  const { contextTokens } = modelOf(ctx);
  const shown = rounds.reduce(
    (sum, round) => sum + (Object.keys(round.plan.steps).length || Object.keys(brief.inputs).length),
    0,
  );
  // Half the context is for results, at a character a token, which holds for Chinese too.
  const share = Math.min(SMALL_RESULT_CHARS, Math.floor(contextTokens / 2 / shown));
  const chars = Math.max(INPUT_PREVIEW_CHARS, share);
  const reminders = [
    ...(isLead(ctx.agent) && !ctx.readOnly ? remindersFor(brief.task) : []),
    ...(terms.waivable && rounds.length === 0 ? [WAIVER] : []),
  ];
  const opening: Message[] = [
    { role: "system", text: offer.system },
    ...history(ctx, contextTokens),
    { role: "user", text: [briefText(ctx, brief, INPUT_PREVIEW_CHARS), ...reminders].join("\n") },
  ];
  const messages = [...opening];
  const sources = opening.map(({ text }) => text);
  for (const [index, round] of rounds.entries()) {
    const text = await news(assignment, round, index + 1, chars, terms.waivable);
    messages.push(
      { role: "assistant", text: asWritten(round, isLead(ctx.agent)), toolCalls: [] },
      { role: "user", text },
    );
    sources.push(text);
  }
  return { messages, sources };
}

/**
 * The first repair shows the refused reply. A model that then fails again is copying that reply, so the
 * second repair leaves it out and asks for a fresh start.
 */
export function withRepair(
  { ctx }: Assignment,
  messages: Message[],
  { turn, tries, note }: Progress,
): Message[] {
  const refused = recordedReply(ctx, `plan${turn}.${tries - 1}`);
  if (!refused) return messages;
  if (tries > 1) {
    const advice = `Your earlier plans could not run:\n${note}\nStart afresh, with the simplest plan that avoids this.`;
    return messages.with(-1, { role: "user", text: `${messages.at(-1)?.text}\n\n${advice}` });
  }
  const { text, replay } = refused;
  return [
    ...messages,
    { role: "assistant", text: shorten(text, SMALL_RESULT_CHARS), toolCalls: [], replay },
    { role: "user", text: `That plan cannot run:\n${note}\nReply with the whole plan again.` },
  ];
}
