import type { Effect, Run } from "../../core/run.js";
import { argumentLines } from "./pending.js";
import { indent, section } from "./words.js";

const MOST_CALLS = 10;

/** The first calls with their arguments in full, and a count of the rest. */
export const callLines = (calls: Pick<Effect, "tool" | "args">[]): string[] => [
  ...calls.slice(0, MOST_CALLS).flatMap(({ tool, args }) => [tool, indent(argumentLines(args).join("\n"))]),
  ...(calls.length > MOST_CALLS ? [`… and ${calls.length - MOST_CALLS} more, which --json lists.`] : []),
];

export const wouldSendOf = ({ wouldSend = [] }: Run): string =>
  section("A real run would send:", callLines(wouldSend));
