import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CadreError, suggest } from "../core/errors.js";
import { matchesTool } from "../core/permissions.js";
import type { Path } from "../core/references.js";
import { Documents } from "../org/document.js";
import { readYaml } from "../org/plans.js";
import { validate } from "../org/validate.js";
import { type Case, type CaseFile, casesOf, fileSchema } from "./cases.js";

export interface CaseList {
  cases: Case[];
  /** The tools, and patterns of tools, that the file names. */
  patterns: string[];
  /** Throws at each of those that fits none of `tools`, since a check on it could never fire. */
  checkTools(tools: string[]): void;
}

const CALL_LISTS = ["calls", "effects", "allowed", "forbidden"] as const;

function toolsNamed(file: CaseFile): [Path, string][] {
  const around = (at: Path, { replies, real }: Pick<CaseFile, "replies" | "real">): [Path, string][] => [
    ...Object.keys(replies).map((tool): [Path, string] => [[...at, "replies", tool], tool]),
    ...real.map((tool, index): [Path, string] => [[...at, "real", index], tool]),
  ];
  const inCases = Object.entries(file.cases).flatMap(([name, own]) => [
    ...around(["cases", name], own),
    ...CALL_LISTS.flatMap((list) =>
      own[list].map(({ tool }, index): [Path, string] => [["cases", name, list, index], tool]),
    ),
  ]);
  return [...around([], file), ...inCases].filter(([, tool]) => tool !== "*");
}

/** Reads a file of cases. Throws one `invalid_files` error that has a line for each fault. */
export function readCases(path: string): CaseList {
  if (!existsSync(path))
    throw new CadreError(
      "not_found",
      `There is no file ${path}. Write your cases there, or name their file.`,
    );
  const documents = new Documents(resolve("."));
  const document = documents.open(path);
  const file = validate(document, fileSchema, readYaml(documents, document));
  const cases = file ? casesOf(file) : [];
  if (file && cases.length === 0) document.fault(["cases"], "Write at least one case.");
  for (const { name, status, output, calls, effects, forbidden } of cases) {
    if (status.includes("succeeded") && [output, calls, effects, forbidden].flat().length === 0)
      document.fault(
        ["cases", name],
        "Any answer would pass. Add output, calls, effects or forbidden.",
        true,
      );
  }
  documents.conclude();
  const named = toolsNamed(file as CaseFile);
  return {
    cases,
    patterns: [...new Set(named.map(([, pattern]) => pattern))],
    checkTools(tools) {
      for (const [at, pattern] of named.filter(
        ([, one]) => !tools.some((tool) => matchesTool([one], tool)),
      )) {
        const server = pattern.split(".")[0];
        const advice = tools.some((tool) => tool.startsWith(`${server}.`))
          ? suggest(pattern, tools)
          : `Check the name. If the server "${server}" lacks a key, give it a placeholder under env.`;
        document.fault(at, `There is no tool "${pattern}". ${advice}`, true);
      }
      documents.conclude();
    },
  };
}

/** The cases that have one of `wanted` as their name or as a tag; all if none is wanted. */
export function select(cases: Case[], wanted: readonly string[] = []): Case[] {
  const labelsOf = ({ name, tags }: Case) => [name, ...tags];
  const known = [...new Set(cases.flatMap(labelsOf))];
  const unknown = wanted.find((label) => !known.includes(label));
  if (unknown !== undefined)
    throw new CadreError(
      "invalid_call",
      `No case is named or tagged "${unknown}". ${suggest(unknown, known)}`,
    );
  return wanted.length === 0 ? cases : cases.filter((one) => labelsOf(one).some((l) => wanted.includes(l)));
}
