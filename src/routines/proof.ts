// The one test that proposed steps must pass, whether they are for `save` or for `learn`.
import { isCadreError } from "../core/errors.js";
import { asText, type JsonObject, shorten } from "../core/json.js";
import type { Organisation } from "../core/organisation.js";
import type { Plan } from "../core/plan.js";
import { doubtsAbout } from "./doubts.js";
import type { Evidence } from "./evidence.js";
import { omissions, unproven } from "./omissions.js";
import type { Replayed } from "./replay.js";

export interface Candidate {
  plan: Plan;
  /** The values that its inputs had in the run. */
  inputs: JsonObject;
  /** Runs it on the recording, in the file that would hold it. */
  replay(): Promise<Replayed>;
}

function faultsOf(plan: Plan, replayed: Replayed, evidence: Evidence): string[] {
  const { stoppedAt } = replayed.replay;
  const unmade = replayed.omitted.find(({ writes }) => writes);
  if (stoppedAt) return [`the steps led to ${stoppedAt}`];
  if (replayed.fault) return [`replayed against the recorded results, the steps fail: ${replayed.fault}`];
  if (unmade) return [`the steps leave out ${unmade.tool} ${shorten(asText(unmade.args), 200)}`];
  return [...unproven(plan, replayed, evidence)];
}

/**
 * The steps are proven if they hold nothing that belonged to that one run, if they keep what it did not need, and if,
 * replayed on its results, they make all of its writes and no call that it did not make. Gives the replay, or the faults.
 */
export async function prove(
  { plan, inputs, replay }: Candidate,
  evidence: Evidence,
  organisation: Organisation,
): Promise<Replayed | string[]> {
  const doubts = [...doubtsAbout(plan, inputs, evidence), ...omissions(plan, inputs, evidence, organisation)];
  if (doubts.length > 0) return doubts;
  try {
    const replayed = await replay();
    const faults = faultsOf(plan, replayed, evidence);
    return faults.length > 0 ? faults : replayed;
  } catch (error) {
    if (isCadreError(error) && ["invalid_files", "invalid_call"].includes(error.code)) return [error.message];
    throw error;
  }
}
