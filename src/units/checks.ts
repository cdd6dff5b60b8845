// The checks that decide whether a step's work is done.
import { dataIn, everyRow, type Reader, rowsIn } from "../core/data.js";
import { CadreError } from "../core/errors.js";
import { parseJson } from "../core/find-json.js";
import { asText, isObject, type Json, type JsonObject, mentions, shorten } from "../core/json.js";
import { demandsWrite } from "../core/plan.js";
import { misfit } from "../core/schema-check.js";
import { writesMade } from "../effects/ledger.js";
import type { StepContext } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import type { Result } from "../journal/results.js";
import { withRetries } from "../journal/retry.js";
import { type Brief, SMALL_RESULT_CHARS, type UnitContext } from "./brief.js";
import { complete } from "./model-call.js";
import { preview } from "./preview.js";
import { briefText, render, wantsRows } from "./prompts.js";

const valuesOf = (row: Json) => new Set((isObject(row) ? Object.values(row) : [row]).map(asText));

/** Beyond this many rows, no text is searched for them. */
const MOST_SOUGHT_ROWS = 1000;

/** The rows that a text does not name. It names a row if it holds a value that is that row's alone. */
export function rowsNotIn(text: string, rows: Json[]): Json[] {
  if (rows.length > MOST_SOUGHT_ROWS) return rows;
  const holders = new Map<string, number>();
  for (const row of rows)
    for (const value of valuesOf(row)) holders.set(value, (holders.get(value) ?? 0) + 1);
  const isNamed = (row: Json) =>
    [...valuesOf(row)].some((value) => value.length > 3 && holders.get(value) === 1 && mentions(text, value));
  return rows.filter((row) => !isNamed(row));
}

/**
 * The error for rows that got no write. A row that a person left out, or that a `once` key skipped, is accounted for.
 * One write may serve several rows, if it names them.
 */
export function missingRows(
  ctx: StepContext,
  { rows: input, inputs, effects }: Brief,
): CadreError | undefined {
  if (input === undefined || !demandsWrite(effects)) return undefined;
  const rows = everyRow(inputs[input] ?? null, ctx.run.results);
  const writes = writesMade(ctx);
  const skipped = ctx.run.records
    .all(keys.outcome)
    .filter(
      ({ scope, value }) =>
        value.status === "skipped" && scope.endsWith("]") && scope.startsWith(`${ctx.scope}/`),
    );
  const distinct = new Set(writes.map(({ step, argsHash }) => step + argsHash));
  if (distinct.size + skipped.length >= rows.length) return undefined;
  const missing = rowsNotIn(
    writes.map(({ args }) => JSON.stringify(args).replaceAll("\\n", " ")).join("\n"),
    rows,
  );
  if (missing.length <= skipped.length) return undefined;
  const listed = shorten(JSON.stringify(missing.slice(0, 5)), 600);
  return new CadreError(
    "effect_missing",
    `${missing.length} of the ${rows.length} rows got no call: ${listed}.`,
  );
}

/** `output`, or the data that it holds or cites, if that fits the schema. Throws `invalid_output` if neither does. */
export function fitted(output: Json, schema: JsonObject, reader: Reader): Json {
  if (wantsRows(schema) && rowsIn(dataIn(output, reader))) return everyRow(output, reader);
  let reason = misfit(schema, output);
  if (reason && typeof output === "string") {
    const value = parseJson(/```(?:json)?\n([^`]*)```/.exec(output)?.[1] ?? output) ?? dataIn(output, reader);
    reason = value === output ? "It is not JSON." : misfit(schema, value);
    if (!reason) return value;
  }
  if (reason && wantsRows(schema))
    throw new CadreError(
      "invalid_output",
      "The answer must be one table. Get exactly those rows from a tool, and then call finish.",
    );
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
export async function review(ctx: UnitContext, criteria: string, brief: Brief, work: Result): Promise<void> {
  const task = briefText(ctx, { ...brief, feedback: undefined }, 2000);
  const messages = [
    { role: "system" as const, text: render("review", { criteria }) },
    { role: "user" as const, text: `${task}\n\nThe work:\n${preview(work.text, SMALL_RESULT_CHARS)}` },
  ];
  const verdict = await withRetries(ctx, () =>
    complete(ctx, "review", { purpose: "review", messages, schema: VERDICT }),
  );
  const { problems } = verdict as { problems: string[] };
  if (problems.length > 0) throw new CadreError("review_failed", `The review found: ${problems.join(" ")}`);
}
