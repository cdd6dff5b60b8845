import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The server's own account of what it was made to do: a week and a deed on each line. */
export const LEDGER = "ledger.txt";

/** Throws unless each week has one report, right to the byte, and then one mail. */
export function checkLedger(dir: string, weeks: string[]): void {
  const entries = readFileSync(join(dir, LEDGER), { encoding: "utf8", flag: "a+" })
    .split("\n")
    .map((line) => line.split(" "));
  for (const week of weeks) {
    const deeds = entries.flatMap(([of, deed]) => (of === week ? [deed] : [])).join(", ");
    if (deeds !== "report, mail")
      throw new Error(`For week ${week} the server saw ${deeds || "nothing"}, not a report and a mail.`);
  }
}
