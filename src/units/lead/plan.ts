import { CadreError, messageOf } from "../../core/errors.js";
import { asText, hashValue, shorten } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import { referencesIn } from "../../core/needs.js";
import { isLead } from "../../core/organisation.js";
import { checkPlan } from "../../core/plan-check.js";
import { expand } from "../../core/references.js";
import { emit } from "../../journal/place.js";
import { askPerson } from "../../tools/gate/question.js";
import { preview, SMALL_RESULT_CHARS } from "../brief.js";
import { flagFigures, noteGuesses } from "../figures.js";
import { type Assignment, end, type Move, type Progress } from "../graph.js";
import { guidePlan } from "../guide.js";
import { callModel, faultIn, modelOf, patiently, REPAIRS, recordedReply, type Said } from "../model-call.js";
import { briefText, history, render } from "../prompts.js";
import { type Offer, offerTo } from "./offer.js";
import { type Proposed, readReply } from "./reply.js";
import {
  failuresIn,
  finished,
  openFailure,
  priorsFor,
  type Round,
  roundKey,
  roundsBefore,
  segmentsFor,
  stepsOf,
  viewsOf,
} from "./rounds.js";

/** A planner needs to know what an input is, not all that it holds. It can `look`, with no steps, for more. */
const INPUT_PREVIEW_CHARS = 240;

const isEmpty = ({ plan }: Proposed) => Object.keys(plan.steps).length === 0;

export const questionOf = (round: Round) => ({ question: asText(round.plan.output) });

/** What came of a round, as the planner is told. */
async function news({ desk, brief }: Assignment, round: Round, turn: number, chars: number): Promise<string> {
  if (round.next === "ask" && failuresIn(desk, round).length === 0) {
    const answer = await askPerson(desk, `plan${turn}`, questionOf(round));
    return `The user answers: ${"answer" in answer ? asText(answer.answer) : ""}`;
  }
  if (isEmpty(round)) return briefText(desk, brief, chars);
  const failed = failuresIn(desk, round).length > 0;
  const lead = isLead(desk.agent);
  const done = stepsOf(desk, round);
  const views = await viewsOf(desk, done);
  const steps = done.map(({ id, outcome }) => ({
    id,
    error:
      outcome.status === "blocked"
        ? "a step that it needs failed."
        : outcome.error && shorten(outcome.error.message, 1000),
    // An employee that may still call tools reads nothing that they returned.
    text:
      failed && !lead
        ? ""
        : preview(
            views[id]?.text || "(nothing)",
            failed && round.next !== "look" ? INPUT_PREVIEW_CHARS : chars,
          ),
  }));
  const made = priorsFor({ ...desk, prior: [] }, [round], undefined).slice(-20);
  const calls = made.map(
    ({ tool, effect = "" }) => `${tool} ${shorten(JSON.stringify(desk.run.effects.get(effect)?.args), 300)}`,
  );
  return render("results", { steps, done: calls, failed, lead });
}

async function conversation(assignment: Assignment, rounds: Round[], offer: Offer): Promise<Message[]> {
  const { desk, brief } = assignment;
  const { contextTokens } = modelOf(desk);
  const shown = rounds.reduce(
    (sum, round) => sum + (Object.keys(round.plan.steps).length || Object.keys(brief.inputs).length),
    0,
  );
  // Half the context for results, at a character a token, which holds for Chinese too.
  const chars = Math.max(
    INPUT_PREVIEW_CHARS,
    Math.min(SMALL_RESULT_CHARS, Math.floor(contextTokens / 2 / shown)),
  );
  const messages: Message[] = [
    { role: "system", text: offer.system },
    ...history(desk, contextTokens),
    { role: "user", text: briefText(desk, brief, INPUT_PREVIEW_CHARS) },
  ];
  for (const [index, round] of rounds.entries()) {
    const steps = Object.entries(round.plan.steps).map(([id, step]) => ({ id, ...step }));
    const text = JSON.stringify({
      steps,
      next: round.next,
      output: round.plan.output,
      remember: round.remember,
    });
    messages.push(
      { role: "assistant", text, toolCalls: [] },
      { role: "user", text: await news(assignment, round, index + 1, chars) },
    );
  }
  return messages;
}

/** For an employee, what a tool returned can add no call: after its first steps it may only redo those that failed. */
function addedCalls({ desk }: Assignment, proposed: Proposed, rounds: Round[]): string[] {
  const last = rounds.findLast((round) => !isEmpty(round));
  if (isLead(desk.agent) || (!last && !rounds.some((round) => round.next === "look"))) return [];
  const open = (last ? stepsOf(desk, last) : [])
    .filter(({ outcome }) => outcome.status !== "succeeded")
    .map(({ step }) => step.tool ?? step.skill);
  const kept = new Set(finished(desk, rounds).map(({ id, step }) => hashValue([id, step])));
  return Object.entries(proposed.plan.steps).flatMap(([id, step]) => {
    const call = step.tool ?? step.skill;
    if (call === undefined || kept.has(hashValue([id, step]))) return [];
    if (!open.includes(call))
      return `${id}: no call can be added now. Redo only what failed, answer, or decline.`;
    open.splice(open.indexOf(call), 1);
    return [];
  });
}

async function faultsIn(assignment: Assignment, proposed: Proposed, rounds: Round[]): Promise<string[]> {
  const { desk, brief } = assignment;
  const { plan, next } = proposed;
  const known = finished(desk, rounds);
  const names = { inputs: Object.keys(brief.inputs), steps: known.map(({ id }) => id) };
  const found = checkPlan(plan, {
    organisation: desk.run.organisation,
    agent: desk.agent,
    author: "model",
    ...names,
  });
  const faults = [
    ...found.map(({ path, message }) => `${path[1] ?? path[0]}: ${message}`),
    ...addedCalls(assignment, proposed, rounds),
  ];
  if (next === "ask" && !asText(plan.output).trim()) faults.push("Put the question in `output`.");
  if (faults.length > 0 || !isEmpty(proposed)) return faults;
  if (next === "look" && (rounds.length > 0 || names.inputs.length === 0))
    return ["There are no steps to look at. Add steps, or answer."];
  if (next === "finish" && plan.output === undefined && known.length === 0)
    return ["Give steps, or your answer as `output`."];
  try {
    expand(
      plan.output ?? null,
      { ...desk.run.constants, inputs: brief.inputs, steps: await viewsOf(desk, known) },
      "model",
    );
    return [];
  } catch (error) {
    return [`output: ${messageOf(error)}`];
  }
}

function repairOf({ desk }: Assignment, { turn, tries, note }: Progress): Message[] {
  const refused: Said | undefined = recordedReply(desk, `plan${turn}.${tries - 1}`);
  if (!refused) return [];
  return [
    {
      role: "assistant",
      text: shorten(refused.text, SMALL_RESULT_CHARS),
      toolCalls: [],
      replay: refused.replay,
    },
    { role: "user", text: `That plan cannot run:\n${note}\nReply with the whole plan again.` },
  ];
}

/** A step's task has its references filled in. That suits those that a lead above put there, and not a user's text. */
function taskToHandOn({ desk, brief }: Assignment): string | undefined {
  const own = referencesIn(brief.task, "model").every(
    ([root, name]) => desk.step !== "" && root === "inputs" && Object.hasOwn(brief.inputs, String(name)),
  );
  return own ? brief.task : undefined;
}

/** The `plan` node: one model call, checked by code. A plan with faults goes round the repair edge. */
export async function plan(assignment: Assignment, progress: Progress): Promise<Move> {
  const { desk } = assignment;
  const { turn, tries } = progress;
  const onward = { to: "dispatch", progress: { turn, tries: 0 } };
  if (desk.run.records.get(roundKey(desk, turn))) return onward;
  const rounds = roundsBefore(desk, turn);
  const offer = await patiently(desk, () => offerTo(assignment));
  const told = await conversation(assignment, rounds, offer);
  const request = {
    purpose: "plan" as const,
    messages: [...told, ...repairOf(assignment, progress)],
    schema: offer.schema,
  };
  const asked =
    modelOf(desk).tiny && isLead(desk.agent) ? guidePlan(assignment, request, rounds.length > 0) : request;
  const said = await patiently(desk, () => callModel(desk, `plan${turn}.${tries}`, asked));
  const unreadable = faultIn(said, {});
  const proposed = unreadable
    ? [unreadable]
    : readReply(said.value ?? null, offer.names, taskToHandOn(assignment));
  const faults = Array.isArray(proposed) ? proposed : await faultsIn(assignment, proposed, rounds);
  if (Array.isArray(proposed) || faults.length > 0) {
    const listed = [...new Set(faults)].slice(0, 8).map((fault) => shorten(fault, 400));
    emit(desk, { type: "plan.refused", faults: listed });
    if (tries < REPAIRS) return { to: "plan", progress: { turn, tries: tries + 1, note: listed.join("\n") } };
    const error = openFailure(desk, rounds);
    if (error) return end(progress, { error });
    throw new CadreError(
      "invalid_plan",
      `${desk.agent.name} gave no usable plan in ${REPAIRS + 1} tries. ${listed[0]}`,
    );
  }
  const sources = told.flatMap((message, index) =>
    message.role !== "assistant" || index < told.length - 2 * rounds.length ? message.text : [],
  );
  const tasks = Object.values(proposed.plan.steps).map(({ task }) => task);
  noteGuesses(desk, tasks.join("\n"), sources);
  if (proposed.next === "finish")
    flagFigures(desk, asText(proposed.plan.output), sources, assignment.brief.task);
  desk.run.records.put<Round>(roundKey(desk, turn), {
    ...proposed,
    segments: segmentsFor(desk, proposed, rounds),
  });
  emit(desk, { type: "plan.made", round: turn, ...proposed });
  return onward;
}
