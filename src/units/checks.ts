import { CadreError } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import { matchesTool } from "../core/permissions.js";
import type { Effects } from "../core/plan.js";
import { misfit } from "../core/schema-check.js";
import { isWithin, type Place } from "../journal/place.js";
import type { Result } from "../journal/results.js";
import { type Brief, preview, SMALL_RESULT_CHARS } from "./brief.js";
import { complete, patiently } from "./model-call.js";
import { briefText, render } from "./prompts.js";

const withoutRounds = (path: string) => path.replace(/@\d+/g, "");

/** The effects that succeeded in this scope, or in an earlier try at the same step. */
function madeBy({ run, scope, step, prior }: Place): { tool: string }[] {
  const earlier = prior.filter(
    (made) => !made.spent && isWithin(withoutRounds(made.step), withoutRounds(step)),
  );
  return [
    ...run.records.deedsUnder(scope).filter((deed) => deed.effect && deed.result),
    ...earlier.filter(({ effect }) => effect && run.effects.get(effect)?.status === "done"),
  ];
}

/** The error for a required effect that no record shows. */
export function missingEffect(
  place: Place,
  effects: Effects | undefined,
  among?: readonly { tool: string }[],
): CadreError | undefined {
  if (effects !== "required" && typeof effects !== "object") return undefined;
  const made = among ?? madeBy(place);
  if (effects === "required") {
    return made.some(({ tool }) => tool !== REMEMBER)
      ? undefined
      : new CadreError("effect_missing", "The task had to change something, and no such call succeeded.");
  }
  const missing = effects.required.find((pattern) => !made.some(({ tool }) => matchesTool([pattern], tool)));
  return missing
    ? new CadreError("effect_missing", `The task had to call ${missing}, and no such call succeeded.`)
    : undefined;
}

/** `output`, or the JSON that it holds as text, if that fits the schema. Throws `invalid_output` if neither does. */
export function fitted(output: Json, schema: JsonObject): Json {
  let reason = misfit(schema, output);
  if (reason && typeof output === "string") {
    try {
      const value = JSON.parse(/```(?:json)?\n([^`]*)```/.exec(output)?.[1] ?? output) as Json;
      reason = misfit(schema, value);
      if (!reason) return value;
    } catch {
      reason = "It is not JSON.";
    }
  }
  if (reason) throw new CadreError("invalid_output", `The output does not fit its schema. ${reason}`);
  return output;
}

const VERDICT: JsonObject = {
  type: "object",
  properties: { problems: { type: "array", items: { type: "string" } } },
  required: ["problems"],
  additionalProperties: false,
};

/** Has a model judge the work against its agent's written criteria. */
export async function review(place: Place, criteria: string, brief: Brief, work: Result): Promise<void> {
  const task = briefText(place, { ...brief, feedback: undefined }, 2000);
  const messages = [
    { role: "system" as const, text: render("review", { criteria }) },
    { role: "user" as const, text: `${task}\n\nThe work:\n${preview(work.text, SMALL_RESULT_CHARS)}` },
  ];
  const verdict = await patiently(place, () =>
    complete(place, "review", { purpose: "review", messages, schema: VERDICT }),
  );
  const { problems } = verdict as { problems: string[] };
  if (problems.length > 0) throw new CadreError("review_failed", `The review found: ${problems.join(" ")}`);
}
