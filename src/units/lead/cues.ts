// Words in a task that call for a certain kind of step. They are known in English and Chinese.

import { demandsWrite } from "../../core/plan.js";
import { unknownAddresses } from "../addresses.js";
import { REPAIRS } from "../model-call.js";
import type { Proposed } from "./reply.js";

const CONDITION =
  /(?:^|[.!?,;:]\s+|\bonly\s+)(?:if|unless|otherwise|provided)\b|如果|若是?|要是|只有|否则|除非/i;
const REPETITION =
  /\b(?:each|every)\b(?! (?:\w*day|morning|evening|hour|week|month|time))|每(?!个?(?:月|星期|季度|小时|工作日))[个位家张笔条]|分别|逐[一个]/i;
/** Cues are looked for in this much of a task. */
export const MOST_READ_CHARS = 4000;

export const hasCondition = (words: string): boolean => CONDITION.test(words);
export const isForEach = (words: string): boolean => REPETITION.test(words);

/** Reminders that follow the task. A small model does as its last lines say, and forgets rules from further up. */
export function remindersFor(task: string): string[] {
  const words = task.slice(0, MOST_READ_CHARS);
  return [
    CONDITION.test(words) &&
      'Plan any condition in it as an "if" step that holds only a yes-or-no question, with the changes under "then" and "otherwise".',
    REPETITION.test(words) && 'Plan any change that it asks for each of several things as a "forEach" step.',
  ].filter((line) => line !== false);
}

/** The warning for an outline that still changes nothing, and leaves out an address of its task, when it is run. */
export function leftOut(task: string, { plan, outline, routines }: Proposed): string | undefined {
  const steps = Object.values(plan.steps);
  if (!outline || routines || steps.length === 0 || steps.some(({ effects }) => effects !== "read"))
    return undefined;
  const [lost] = unknownAddresses(task.slice(0, MOST_READ_CHARS), outline);
  return lost && `The task names ${lost} and its plan does not, so a part of it may have been left out.`;
}

/**
 * What a first outline seems to have left out of its task. These are doubts, so a plan is sent back for them only once,
 * unless it would end the task before it began.
 */
export function doubtsAbout(task: string, { plan, outline, unfindable }: Proposed, tries: number): string[] {
  const words = task.slice(0, MOST_READ_CHARS);
  if (tries < REPAIRS && unfindable?.every((lookup) => words.includes(lookup)))
    return [
      '"first" only repeats words of the task. If the task gives all that is to be sent, write "first":[].',
    ];
  const steps = Object.values(plan.steps);
  if (tries > 0 || !outline || steps.length === 0) return [];
  const writes = steps.filter(({ effects }) => demandsWrite(effects));
  const unconditional = writes.length > 0 && writes.every((step) => step.if === undefined);
  const [lost] = unknownAddresses(words, outline);
  return [
    unconditional &&
      CONDITION.test(words) &&
      'The task seems to have a condition, and the plan has no "if" step.',
    lost !== undefined && `No step names ${lost}, so a part of the task seems to be missing.`,
  ].filter((line) => line !== false);
}
