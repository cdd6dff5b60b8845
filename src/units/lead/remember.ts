import { messageOf } from "../../core/errors.js";
import { REMEMBER } from "../../core/memory.js";
import { callTool } from "../../effects/gate.js";
import { flag, type StepContext } from "../../journal/context.js";
import { passHalts } from "../../journal/halt.js";
import type { Round } from "./rounds.js";

/** Takes the facts in a lead's plan through the gate. One that is refused is a warning, and the work goes on. */
export async function remember(ctx: StepContext, round: Round, earlier: readonly Round[]): Promise<void> {
  for (const [index, { text, replaces }] of (round.remember ?? []).entries()) {
    if (earlier.some((other) => other.remember?.some((fact) => fact.text === text))) continue;
    const name = `remember${earlier.length + 1}.${index}`;
    try {
      await callTool(ctx, { name, tool: REMEMBER, args: { text, ...(replaces && { replaces }) } });
    } catch (error) {
      passHalts(error, ctx.signal);
      flag(ctx, `${ctx.agent.name} did not remember a fact. ${messageOf(error)}`);
    }
  }
}
