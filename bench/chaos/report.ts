import { InvalidArgumentError } from "commander";
import { CHECKS, PROCESS_CHECKS, type Violation } from "./oracle.js";

const MOST_SHOWN = 20;

export const atLeast = (least: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least)
    throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  return Number(text);
};

export function table(heading: string, rows: [string, number][], unit = "Count"): string {
  const line = (name: string, value: string) => `| ${name.padEnd(36)} | ${value.padStart(7)} |`;
  const body = rows.map(([name, count]) => line(name, count.toLocaleString("en")));
  return [line(heading, unit), line("-".repeat(36), "------:"), ...body, ""].join("\n");
}

/** Prints what the trials met, how often each check failed, and the first violations. */
export function report(counts: Record<string, number>, violations: Violation[]): void {
  const checks = [...Object.keys(CHECKS), ...PROCESS_CHECKS];
  console.log(table("What happened", Object.entries(counts)));
  console.log(
    table(
      "Violations",
      checks.map((name) => [name, violations.filter(({ check }) => check === name).length]),
    ),
  );
  const distinct = new Map(violations.map((violation) => [violation.check + violation.detail, violation]));
  for (const { trial, check, detail } of [...distinct.values()].slice(0, MOST_SHOWN))
    console.log(`Trial ${trial}, ${check}: ${detail}`);
}
