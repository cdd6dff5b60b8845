// A call whose arguments hold `${{ each.r1.email }}` is made for every row of r1, as a graph's forEach would make it.
import { everyRow } from "../../core/data.js";
import { CadreError, errorCodes, errorFrom, suggest } from "../../core/errors.js";
import { type JsonObject, mapStrings } from "../../core/json.js";
import { expand, handleOf, handlesIn } from "../../core/references.js";
import { keys } from "../../journal/kinds.js";
import { scopeOf, type UnitContext } from "../brief.js";
import { runStep } from "../steps/step.js";
import { bindingsOf, type Loop, type Observation } from "./turns.js";

const EACH = /\$\{\{\s*each\.(?:(?:results|inputs)\.)?([^.\s{}[]+)/g;

const tablesIn = (args: JsonObject) => [
  ...new Set([...JSON.stringify(args).matchAll(EACH)].map(([, name = ""]) => name)),
];

export const isForEachRow = (args: JsonObject): boolean => tablesIn(args).length > 0;

/** Makes the calls as one step, so that a person approves them as one batch. The model is told only the count. */
export async function callForEachRow(
  ctx: UnitContext,
  loop: Loop,
  name: string,
  tool: string,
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
  const { result = "", error } = await runStep(ctx, { segment }, { forEach, tool, with: template }, bindings);
  const scope = `${ctx.scope}/${segment}`;
  const statuses = rows.map((_, index) => records.get(keys.outcome(`${scope}/[${index}]`))?.status);
  const count = (status: string) => statuses.filter((each) => each === status).length;
  const leftOut = count("skipped") > 0 ? ` A person left out ${count("skipped")}.` : "";
  const summary = `${tool} succeeded for ${count("succeeded")} of ${rows.length} rows.${leftOut}`;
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
