import { CadreError, isCadreError, suggest } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { type Decision, decisionSchema, hasEnded, type Pending } from "../core/run.js";
import { misfit } from "../core/schema-check.js";
import type { PendingRow, RunRow } from "../core/store.js";
import { vet } from "../tools/gate/approval.js";
import { findTool } from "../tools/gate/grant.js";
import { fillIn } from "../tools/mcp/elicitation.js";
import { conflict, parsed, wrongCall } from "./create.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";
import { copyOf, permissionsOf } from "./open-run.js";
import { show } from "./view.js";

const ACTIONS: Record<Pending["kind"], Decision["action"][]> = {
  approval: ["approve", "reject"],
  question: ["answer", "reject"],
  unknown_outcome: ["settle"],
};

type Fields = Record<string, JsonObject>;

async function find(engine: Engine, id: string): Promise<{ row: RunRow; item: Pending }> {
  const [first = "", batch] = id.split("-");
  const stored = await engine.store.findPending(first);
  if (!stored) {
    const hint = (await engine.store.getRun(id))
      ? `That is a run: \`cadre show ${id}\` gives the ids of its items.`
      : "`cadre show RUN` lists a run's.";
    throw new CadreError("not_found", `There is no pending item "${id}". ${hint}`);
  }
  const row = await rowOf(engine, stored.runId);
  if (stored.decided)
    throw conflict(`${stored.decided.by} has already decided ${id}: ${stored.decided.decision.action}.`);
  if (hasEnded(row.status))
    throw conflict(`The run ${row.id} has ended (${row.status}), so there is nothing to decide.`);
  const item =
    batch === undefined ? stored : (await show(engine, row.id)).pending.find((pending) => pending.id === id);
  if (!item) throw conflict(`That batch has changed since it was shown. Look again: cadre show ${row.id}`);
  return { row, item };
}

function chosen(choices: readonly string[], answer: Json): string {
  const given = asText(answer).trim();
  const choice =
    choices.find((each) => each === given) ??
    choices.find((each) => each.toLowerCase() === given.toLowerCase());
  if (choice === undefined)
    throw wrongCall(`"${given}" is not one of the choices. ${suggest(given, choices)}`);
  return choice;
}

/** The decision as it will be stored. One that could not be carried out is refused, and the item stays pending. */
async function checked(engine: Engine, row: RunRow, item: Pending, decision: Decision): Promise<Decision> {
  if (!ACTIONS[item.kind].includes(decision.action)) {
    throw wrongCall(`${item.id} is of the kind ${item.kind}: ${ACTIONS[item.kind].join(" or ")} it.`);
  }
  if (decision.action === "answer" && item.choices)
    return { ...decision, answer: chosen(item.choices, decision.answer) };
  if (decision.action === "answer" && isObject(item.schema?.properties)) {
    const fault = misfit(item.schema, fillIn(item.schema.properties as Fields, decision.answer));
    if (fault) throw wrongCall(`The answer does not fit the form. ${fault}`);
  }
  if (decision.action !== "approve") return decision;
  const { args, except = [] } = decision;
  const rows = item.items?.length ?? 0;
  if (except.length > 0 && rows === 0)
    throw wrongCall(`${item.id} is one call, not a batch: approve or reject it.`);
  if (except.some((number) => number > rows)) throw wrongCall(`The batch has rows 1 to ${rows}.`);
  if (!args) return decision;
  if (rows > 0) throw wrongCall("To edit a call in a batch, approve that row by its own id.");
  const tool = await findTool(engine.company.setup.tools, item.tool ?? "");
  try {
    vet(permissionsOf(engine, row.job, await copyOf(engine, row)), tool, args);
  } catch (error) {
    throw isCadreError(error) ? wrongCall(error.message) : error;
  }
  return decision;
}

/** Records a person's decision, and returns the id of its run. It drives nothing. */
export async function decide(engine: Engine, id: string, given: Decision, by: string): Promise<string> {
  const asked = engine.company.setup.redact(parsed(decisionSchema, given));
  const { row, item } = await find(engine, id.trim());
  const decision = await checked(engine, row, item, asked);
  const left = new Set(decision.action === "approve" ? decision.except : []);
  const each = decision.action === "approve" ? { action: decision.action, args: decision.args } : decision;
  const at = Date.now();
  const rows = (item.items ?? [item]).map(({ id }, index): [string, NonNullable<PendingRow["decided"]>] => [
    id,
    { decision: left.has(index + 1) ? { action: "leave_out" } : each, by, at },
  ]);
  if (!(await engine.store.decide(row.id, rows))) throw conflict(`Somebody else has just decided ${id}.`);
  await engine.driving.get(row.id)?.poll();
  announceQueued(engine, row.id);
  return row.id;
}
