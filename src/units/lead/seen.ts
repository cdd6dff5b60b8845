// A run that follows a plan which a person has seen. That plan is its first round, and any other needs their word.
import type { Failure } from "../../core/errors.js";
import type { StepContext } from "../../journal/context.js";
import { type Key, keys } from "../../journal/kinds.js";
import { askPerson } from "../../journal/wait.js";
import { stepText } from "../step-words.js";
import { hasSteps, type Round } from "./rounds.js";

const GO_ON = "Run these steps";

export function seenRound({ run, step }: Pick<StepContext, "run" | "step">): Round | undefined {
  const key: Key<Round> = keys.seenPlan();
  return step === "" ? run.records.get(key) : undefined;
}

/** Waits for the person's word on a later round. Gives a failure if they stop it. */
export async function refusalOf(ctx: StepContext, round: Round, turn: number): Promise<Failure | undefined> {
  if (turn === 1 || !hasSteps(round) || !seenRound(ctx)) return undefined;
  const steps = Object.entries(round.plan.steps).map(
    ([id, step], index) => `${index + 1}. ${step.agent?.split("/").at(-1) ?? id}: ${stepText(step)}`,
  );
  const question = `${ctx.agent.name} has planned steps that you have not seen:\n\n${steps.join("\n")}`;
  const answered = await askPerson(ctx, `unseen${turn}`, { question, choices: [GO_ON, "Stop here"] });
  if ("answer" in answered && answered.answer === GO_ON) return undefined;
  return {
    code: "rejected",
    message: "The new steps were not accepted, so they did not run.",
    step: ctx.step,
  };
}
