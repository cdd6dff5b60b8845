import { conflict, parsed, wrongCall } from "../core/calls.js";
import { CadreError, isCadreError, messageOf, suggest } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import {
  ADMINISTRATOR,
  type Decider,
  decidersOf,
  type Identity,
  lacksRole,
  mayDecide,
} from "../core/people.js";
import { type Decision, decisionSchema, hasEnded, type Pending } from "../core/run.js";
import { misfit } from "../core/schema-check.js";
import type { Decided, PendingRow, RunRow } from "../core/store.js";
import { vet } from "../effects/approval.js";
import { findTool } from "../effects/grant.js";
import { checkEditedMail, withRoute } from "../effects/mail.js";
import { fillIn } from "../tools/mcp/elicitation.js";
import { identify } from "./credentials.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";
import { isOverdue, openLink, rowsOf } from "./links.js";
import { copyOf, permissionsOf } from "./open-run.js";
import { show } from "./view.js";

const ACTIONS: Record<Pending["kind"], Decision["action"][]> = {
  approval: ["approve", "reject", "revise"],
  question: ["answer", "reject"],
  unknown_outcome: ["settle"],
};

type Fields = Record<string, JsonObject>;

type Item = Pending & Pick<PendingRow, "batch">;

async function find(engine: Engine, id: string, edited: boolean): Promise<{ row: RunRow; item: Item }> {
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
    throw conflict(
      `${stored.decided.by} has already decided ${id}: ${stored.decided.decision.action}.${edited ? " Your edit was not used." : ""}`,
    );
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

async function demandModel(engine: Engine, row: RunRow, { agent }: Pending): Promise<void> {
  const { agents } = await copyOf(engine, row);
  try {
    engine.company.setup.models.get(row.job.model ?? agents[agent]?.model);
  } catch (error) {
    if (!isCadreError(error)) throw error;
    throw wrongCall(`A redraft needs a model, so approve this or reject it. ${error.message}`);
  }
}

/** Who is deciding the item `id`. A name that is only claimed counts as the administrator, who is no approver. */
async function whoIs(
  engine: Engine,
  by: Decider,
  id: string,
): Promise<[Identity, Pick<Decided, "by" | "proof">]> {
  if (typeof by === "string") return [ADMINISTRATOR, { by }];
  if ("token" in by) {
    const person = await identify(engine, by.token);
    return [person, { by: person.name, proof: "token" }];
  }
  const { person, item } = await openLink(engine, by.link);
  if (id !== item.id && !rowsOf(item).includes(id))
    throw new CadreError("forbidden", "This link is for another item.");
  return [person, { by: person.name, proof: "link" }];
}

function refusal(who: Identity, item: Pending): CadreError {
  if (!item.approvers) return new CadreError("forbidden", lacksRole(who, "operator"));
  const advice =
    who.name === undefined
      ? "A name alone is not enough: they decide by their link, or with their own token."
      : `You are signed in as ${who.name}.`;
  return new CadreError("forbidden", `Only ${decidersOf(item)} can decide ${item.id}. ${advice}`);
}

/** The decision as it will be stored. One that could not be carried out is refused, and the item stays pending. */
async function checked(engine: Engine, row: RunRow, item: Item, decision: Decision): Promise<Decision> {
  if (!ACTIONS[item.kind].includes(decision.action)) {
    throw wrongCall(`${item.id} is of the kind ${item.kind}: ${ACTIONS[item.kind].join(" or ")} it.`);
  }
  if (decision.action === "answer" && item.choices)
    return { ...decision, answer: chosen(item.choices, decision.answer) };
  if (
    decision.action === "answer" &&
    !item.schema &&
    typeof decision.answer === "string" &&
    !decision.answer.trim()
  )
    throw wrongCall("The answer is empty. Write one, or decline to answer.");
  if (decision.action === "answer" && isObject(item.schema?.properties)) {
    const fault = misfit(item.schema, fillIn(item.schema.properties as Fields, decision.answer));
    if (fault) throw wrongCall(`The answer does not fit the form. ${fault}`);
  }
  if (decision.action === "revise") await demandModel(engine, row, item);
  if (decision.action !== "approve") return decision;
  const { args, except = [], edits = [] } = decision;
  const calls = item.items ?? [item];
  const numbers = [...except, ...edits.map((edit) => edit.row)];
  if (numbers.length > 0 && !item.items && !item.batch)
    throw wrongCall(`${item.id} is one call, not a batch: approve or reject it.`);
  if (numbers.some((number) => number > calls.length))
    throw wrongCall(`The batch has rows 1 to ${calls.length}.`);
  if (args && item.items)
    throw wrongCall("To edit a call in a batch, give it in `edits`, or approve that row by its own id.");
  const made = [];
  for (const edit of args ? [...edits, { row: 1, args }] : edits)
    made.push({
      ...edit,
      args: await checkedEdit(engine, row, item, calls[edit.row - 1]?.args ?? {}, edit.args),
    });
  return { action: "approve", except, edits: made };
}

async function checkedEdit(
  engine: Engine,
  row: RunRow,
  item: Pending,
  shown: JsonObject,
  given: JsonObject,
): Promise<JsonObject> {
  const { tools, settings } = engine.company.setup;
  const tool = await findTool(tools, item.tool ?? "");
  const permissions = permissionsOf(engine, row.job, await copyOf(engine, row));
  const args = withRoute(settings, tool.name, shown, given);
  try {
    vet(permissions, tool, args, settings);
    await checkEditedMail(settings, tool.name, shown, args);
  } catch (error) {
    throw wrongCall(messageOf(error));
  }
  return args;
}

/** What a decision would store for each of its item's rows. Throws unless it can be made now. */
export async function prepare(
  engine: Engine,
  id: string,
  given: Decision,
  by: Decider,
): Promise<{ runId: string; rows: [string, Decided][] }> {
  const asked = engine.company.setup.redact(parsed(decisionSchema, given));
  const [who, signature] = await whoIs(engine, by, id.trim());
  const edited = asked.action === "approve" && Boolean(asked.args ?? asked.edits?.length);
  const { row, item } = await find(engine, id.trim(), edited);
  if (!mayDecide(who, item)) throw refusal(who, item);
  // An open question still takes an answer that comes before any process has closed it.
  if (isOverdue(item) && (item.approvers || item.kind === "approval"))
    throw conflict(`The time for deciding ${id} has run out.`);
  const decision = await checked(engine, row, item, asked);
  const left = new Set(decision.action === "approve" ? decision.except : []);
  const edits = new Map(
    decision.action === "approve" ? decision.edits?.map(({ row, args }) => [row, args]) : [],
  );
  const each = (number: number) =>
    decision.action === "approve" ? { action: decision.action, args: edits.get(number) } : decision;
  const at = Date.now();
  const rows = (item.items ?? [item]).map(({ id }, index): [string, Decided] => [
    id,
    {
      decision: left.has(index + 1) ? { action: "leave_out" } : each(index + 1),
      ...signature,
      at,
      ...(item.items && { inBatch: true }),
    },
  ]);
  return { runId: row.id, rows };
}

/** Records a person's decision, and returns the id of its run. The caller or a service carries it on. */
export async function decide(engine: Engine, id: string, given: Decision, by: Decider): Promise<string> {
  const { runId, rows } = await prepare(engine, id, given, by);
  if (!(await engine.store.decide(runId, rows))) throw conflict(`Somebody else has just decided ${id}.`);
  await engine.driving.get(runId)?.poll();
  announceQueued(engine, runId);
  return runId;
}
