// Carrying out the plan that a run with `planOnly` made.
import { CadreError } from "../core/errors.js";
import { hashText, type Json } from "../core/json.js";
import type { Job } from "../core/run.js";
import type { Seed } from "../core/store.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import { pathOf } from "../journal/scope.js";
import { type Engine, rowOf } from "./engine.js";

/** All else in a job bears on the plan, and so comes from the run that made it. */
const FREE_FIELDS = ["plan", "id", "yes", "dryRun", "limits", "startedBy"];

/** The job and the first records of the run that follows a plan. Unless it is given an id, a plan runs once. */
export async function followingPlan(
  engine: Engine,
  id: string,
  given: Job,
): Promise<{ job: Job; seed: Seed }> {
  const { store, company } = engine;
  const fixed = Object.entries(given).find(
    ([key, value]) => value !== undefined && !FREE_FIELDS.includes(key),
  );
  if (fixed)
    throw new CadreError("invalid_call", `A job with \`plan\` takes its \`${fixed[0]}\` from that plan.`);
  const { job, status, copy, agent } = await rowOf(engine, id);
  const refuse = (why: string) => new CadreError("conflict", why);
  if (!job.planOnly || status !== "succeeded") throw refuse(`The run ${id} is not a finished plan.`);
  if (copy !== company.setup.copy.hash)
    throw refuse("Agents, skills or graphs have changed since this plan was made. Ask for a new plan.");
  const { agents, skills } = company.setup.organisation;
  if (agents[agent]?.graph || skills[job.skill ?? ""]?.entry)
    throw refuse("A program does this work, and follows no plan. Ask for the work itself.");

  // A graph has no planned round: its steps are in the files, which are as they were.
  const round = (await readRecords(store, id)).all(keys.plan).findLast(({ scope }) => pathOf(scope) === "");
  const results = (job.attachments ?? []).map(
    async ({ id: result = "" }): Promise<[string, string]> => [
      result,
      (await store.result(id, result)) ?? "",
    ],
  );
  const starters = [...new Set([...(job.startedBy ?? []), ...(given.startedBy ?? [])])];
  return {
    job: {
      ...job,
      planOnly: undefined,
      plan: id,
      id: given.id ?? (given.dryRun ? undefined : `${id.slice(0, 100)}.${hashText(id, 6)}`),
      yes: given.yes,
      dryRun: given.dryRun ?? job.dryRun,
      limits: given.limits ?? job.limits,
      startedBy: starters.length > 0 ? starters : undefined,
    },
    seed: {
      records: round ? [[keys.seenPlan(), round.value as Json]] : [],
      results: await Promise.all(results),
    },
  };
}
