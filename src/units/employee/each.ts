// A call whose arguments hold `${{ each.r1.email }}` is made for every row of r1, as a graph's forEach would make it.
import { everyRow } from "../../core/data.js";
import { CadreError, errorCodes, errorFrom, suggest } from "../../core/errors.js";
import { type JsonObject, mapStrings, stringsIn } from "../../core/json.js";
import type { ModelReply } from "../../core/model.js";
import { expand, handleOf, handlesIn } from "../../core/references.js";
import { keys } from "../../journal/kinds.js";
import { unknownAddresses } from "../addresses.js";
import { scopeOf, type UnitContext } from "../brief.js";
import { instructionsFor } from "../prompts.js";
import { standInsOf, strayStandIn, withHandles } from "../stand-ins.js";
import { runStep } from "../steps/step.js";
import { bindingsOf, type Loop, type Observation } from "./turns.js";

const EACH = /\$\{\{\s*each\.(?:(?:results|inputs)\.)?([^.\s{}[]+)/g;

const tablesIn = (args: JsonObject) => [
  ...new Set([...JSON.stringify(args).matchAll(EACH)].map(([, name = ""]) => name)),
];

export const isForEachRow = (args: JsonObject): boolean => tablesIn(args).length > 0;

/** A reply as it is meant: with handles in its calls. An answer about the row of stand-ins gives way to the last result. */
export function withoutStandIns({ ctx, brief, results }: Loop, reply: ModelReply): ModelReply {
  const standIns = standInsOf(brief, ctx.run.results);
  const toolCalls = reply.toolCalls.map((call) => ({ ...call, args: withHandles(call.args, standIns) }));
  const last = Object.keys(results).at(-1);
  const isAboutRow = toolCalls.length === 0 && withHandles(reply.text, standIns) !== reply.text;
  return { ...reply, toolCalls, text: last && isAboutRow ? handleOf(["results", last]) : reply.text };
}

/** Refuses what a model made up for rows that it has not seen. The count of its calls would still be right. */
export function checkNotMadeUp({ ctx, brief, skills, turns }: Loop, args: JsonObject): void {
  if (brief.rows === undefined) return;
  const stray = [...stringsIn(args)].map(strayStandIn).find(Boolean);
  const [unknown] = stray
    ? [stray]
    : unknownAddresses(args, [
        ctx.run.job.request ?? "",
        instructionsFor(ctx),
        ...(brief.recalled ?? []),
        ...skills.map((skill) => skill.instructions),
        brief.task,
        brief.inputs,
        ...turns.flatMap(({ shown, seen }) => shown.filter((_, at) => !seen[at]?.error)),
      ]);
  if (!unknown) return;
  const known = standInsOf(brief, ctx.run.results).map(({ shown }) => shown);
  throw new CadreError("invalid_arguments", `${unknown} is in no row. The row has only ${known.join(", ")}.`);
}

/** Makes the calls as one step, so that a person approves them as one batch. The model is told only the count. */
export async function callForEachRow(
  ctx: UnitContext,
  loop: Loop,
  name: string,
  called: { tool: string } | { skill: string },
  args: JsonObject,
): Promise<Observation> {
  const { records, results } = ctx.run;
  const tables = { ...loop.brief.inputs, ...loop.results };
  const [table = "", other] = tablesIn(args);
  if (other !== undefined)
    throw new CadreError("bad_reference", "One call can go through the rows of only one table.");
  if (!Object.hasOwn(tables, table))
    throw new CadreError(
      "bad_reference",
      `There is no table "${table}". ${suggest(table, Object.keys(tables))}`,
    );
  const rows = everyRow(tables[table] ?? null, results);
  const template = mapStrings(args, (text) => text.replace(EACH, "${{ item")) as JsonObject;
  const bindings = bindingsOf(loop);
  // A column that some row lacks is found before any call is made.
  const columns = handlesIn(template)
    .filter(([root]) => root === "item")
    .map(handleOf);
  for (const item of rows) expand(columns, { ...scopeOf(ctx, bindings), item }, "model", results);

  const segment = `each~${name}`;
  const forEach = `\${{ ${Object.hasOwn(loop.results, table) ? "results" : "inputs"}.${table} }}`;
  const { result = "", error } = await runStep(
    ctx,
    { segment },
    { forEach, ...called, with: template },
    bindings,
  );
  const scope = `${ctx.scope}/${segment}`;
  const statuses = rows.map((_, index) => records.get(keys.outcome(`${scope}/[${index}]`))?.status);
  const count = (status: string) => statuses.filter((each) => each === status).length;
  const leftOut = count("skipped") > 0 ? ` A person left out ${count("skipped")}.` : "";
  const summary = `${"tool" in called ? called.tool : called.skill} succeeded for ${count("succeeded")} of ${rows.length} rows.${leftOut}`;
  const writes = records.callsUnder(scope).some(({ effect }) => effect);
  if (error && errorCodes[error.code].final) throw errorFrom(error);
  if (error) {
    const message = `${summary} Row ${statuses.indexOf("failed") + 1} failed: ${error.message}`;
    return { error: { ...error, message }, writes, halfDone: writes && count("succeeded") > 0 };
  }
  const { output, text } = await results.get(result, ctx.scope);
  const shown =
    writes || rows.length === 0
      ? summary
      : Array.isArray(output)
        ? output.map(results.textOf).join("\n\n")
        : text;
  return { result: results.keep(output, shown).id, files: records.filesUnder(scope) };
}
