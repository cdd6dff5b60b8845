import { readFileSync } from "node:fs";
import { join } from "node:path";
import { callsOf, type Workload } from "./workload.js";

/** The server's own account of its writes. Each line has a week, a tool, and which of the right calls it was. */
export const LEDGER = "ledger.txt";

/** What a write is entered as if it differs from every right one, even by a byte. */
export const WRONG = "wrong";

function rightDeeds(workload: Workload): string[] {
  const members = Object.values(workload.agents);
  if (members.some(({ source }) => source?.condition?.isMet(source.read) === false)) return [];
  return members.flatMap(({ tool, sink }) =>
    sink ? callsOf(workload, sink).map((_, at) => `${tool}:${at}`) : [],
  );
}

/** The tools in the order of their calls, and then the calls, since those to one tool may come in any order. */
const account = (deeds: string[]) => `${deeds.map((deed) => deed.split(":")[0])} ${deeds.toSorted()}`;

/** Throws unless each week has had every right write once, and no other. */
export function checkLedger(workload: Workload, dir: string, weeks: string[]): void {
  const entries = readFileSync(join(dir, LEDGER), { encoding: "utf8", flag: "a+" })
    .split("\n")
    .map((line) => line.split(" "));
  const right = rightDeeds(workload);
  for (const week of weeks) {
    const deeds = entries.flatMap(([of, deed = ""]) => (of === week ? [deed] : []));
    if (account(deeds) !== account(right))
      throw new Error(`For week ${week} the server saw [${deeds}], and not [${right}].`);
  }
}
