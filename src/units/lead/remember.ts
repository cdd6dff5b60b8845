import { messageOf } from "../../core/errors.js";
import { REMEMBER } from "../../core/memory.js";
import { passHalts } from "../../journal/halt.js";
import { flag, type Place } from "../../journal/place.js";
import { callTool } from "../../tools/gate/gate.js";
import type { Round } from "./rounds.js";

/** Takes the facts in a lead's plan through the gate. One that is refused is a warning, and the work goes on. */
export async function remember(place: Place, round: Round, earlier: readonly Round[]): Promise<void> {
  for (const [index, { text, replaces }] of (round.remember ?? []).entries()) {
    if (earlier.some((other) => other.remember?.some((fact) => fact.text === text))) continue;
    const name = `remember${earlier.length + 1}.${index}`;
    try {
      await callTool(place, { name, tool: REMEMBER, args: { text, ...(replaces && { replaces }) } });
    } catch (error) {
      passHalts(error, place.signal);
      flag(place, `${place.agent.name} did not remember a fact. ${messageOf(error)}`);
    }
  }
}
