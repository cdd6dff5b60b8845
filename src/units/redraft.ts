/*
 * An approver has said what to change in a call, and the agent's model rewrites its arguments. The model edits a
 * draft in which tables, and each row's own values in a batch, stay handles. So it types no table, and the rows
 * of a batch that were written from one template are all redrafted by one model call.
 */
import { fillArguments } from "../core/arguments.js";
import { CadreError, messageOf } from "../core/errors.js";
import { hashValue, isObject, type JsonObject, mapStrings, shorten } from "../core/json.js";
import type { Message } from "../core/model.js";
import { expand, handleOf, pathsIn } from "../core/references.js";
import { vet } from "../effects/approval.js";
import { type ChangeRequest, permissionsAt, type Redraft } from "../journal/context.js";
import { passHalts } from "../journal/halt.js";
import { keys, type RedraftRecord } from "../journal/kinds.js";
import { withRetries } from "../journal/retry.js";
import type { UnitContext } from "./brief.js";
import { callModel } from "./model-call.js";
import { instructionsFor, render } from "./prompts.js";

const REFERENCE = /\$\{\{(?:(?!\}\}).){1,1000}\}\}/gs;
/** A row's value that is longer than this is prose, which the change may be about. */
const ROW_VALUE_CHARS = 200;
const LONGEST_TYPED_CHARS = 6000;
const GLIMPSE_CHARS = 400;
const READ_CHARS = 2000;
const MOST_READ = 4;

type Call = Parameters<Redraft>[1];

interface Draft {
  args: JsonObject;
  /** What the handles in `args` read, under `inputs`. */
  values: JsonObject;
  parts: { handle: string; text: string }[];
}

function draftOf({ run: { results } }: UnitContext, { tool, args, written }: Call, inBatch: boolean): Draft {
  if (!written) return { args, values: {}, parts: [] };
  const { author, scope } = written;
  const values: JsonObject = {};
  const parts: Draft["parts"] = [];
  const markers = new Map<string, string>();
  const mark = (reference: string) => {
    const value = expand(reference, scope, author, results);
    const text = results.textOf(value);
    const readsRow = pathsIn(reference, author).some(([root]) => root === "item");
    const isData = (typeof value === "object" && value !== null) || /^\|/m.test(text);
    const carried = isData || text.length > LONGEST_TYPED_CHARS;
    const rows = inBatch && readsRow && (carried || text.length <= ROW_VALUE_CHARS);
    if (!rows && !carried) return reference;
    const name = `part${parts.length + 1}`;
    values[name] = value;
    const about = rows ? `each row's own ${reference.slice(3, -2).trim()}` : shorten(text, GLIMPSE_CHARS);
    parts.push({ handle: handleOf(["inputs", name]), text: about });
    return `CADREPART${parts.length}X`;
  };
  // The other references are filled in as they were for the call itself, and the markers come through that unchanged.
  const marked = mapStrings(written.args, (text) =>
    text.includes("{%")
      ? text
      : text.replace(REFERENCE, (reference) => {
          if (!markers.has(reference)) markers.set(reference, mark(reference));
          return markers.get(reference) ?? reference;
        }),
  );
  const filled = fillArguments(marked as JsonObject, tool.inputSchema, { author, scope, reader: results });
  const withHandles = mapStrings(filled, (text) =>
    text.replace(/CADREPART(\d+)X/g, (marker, number) => parts[Number(number) - 1]?.handle ?? marker),
  );
  return { args: withHandles as JsonObject, values, parts };
}

function messagesFor(ctx: UnitContext, { tool }: Call, draft: Draft, requests: ChangeRequest[]): Message[] {
  const { task, read = [] } = ctx.background?.() ?? {};
  const text = render("redraft", {
    request: ctx.run.job.request ?? false,
    task: task || false,
    read: read.slice(-MOST_READ).map((each) => shorten(each, READ_CHARS)),
    tool: tool.name,
    draft: JSON.stringify(draft.args, null, 1),
    parts: draft.parts,
    earlier: requests.slice(0, -1).map(({ feedback }) => feedback),
    feedback: requests.at(-1)?.feedback,
  });
  return [
    { role: "system", text: instructionsFor(ctx) },
    { role: "user", text },
  ];
}

async function askModel(ctx: UnitContext, { tool }: Call, name: string, messages: Message[]) {
  const { required: _all, ...inputSchema } = tool.inputSchema;
  const tools = [{ name: tool.name, description: tool.description, inputSchema }];
  try {
    const request = { purpose: "think" as const, messages, tools };
    const reply = await withRetries(ctx, () => callModel(ctx, `redraft.${name}`, request));
    const changes = reply.toolCalls.find((call) => call.name === tool.name)?.args;
    if (isObject(changes) && !reply.truncated) return { changes };
    return {
      problem: reply.fault ?? (shorten(reply.text.trim(), GLIMPSE_CHARS) || "It proposed no new call."),
    };
  } catch (error) {
    passHalts(error, ctx.signal);
    return { problem: ctx.run.redact(messageOf(error)) };
  }
}

const underWay = new WeakMap<UnitContext["run"], Map<string, Promise<RedraftRecord>>>();

/** The model's changes to a draft. Calls that have the same draft, and were sent back together, share one reply. */
async function changesTo(ctx: UnitContext, call: Call, draft: Draft, requests: ChangeRequest[]) {
  const { run } = ctx;
  const name = hashValue([ctx.agent.name, call.tool.name, draft.args, draft.parts, requests], 16);
  const recorded = run.records.get(keys.redraft(name));
  if (recorded) return recorded;
  const asking = underWay.get(run) ?? new Map<string, Promise<RedraftRecord>>();
  const reply =
    asking.get(name) ??
    askModel(ctx, call, name, messagesFor(ctx, call, draft, requests))
      .then((record) => run.records.put(keys.redraft(name), record))
      .finally(() => asking.delete(name));
  underWay.set(run, asking.set(name, reply));
  return reply;
}

/** `args` with `changes` laid over it, in which null takes an argument out. */
const changed = (args: JsonObject, changes: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries({ ...args, ...changes }).filter(([name]) => changes[name] !== null));

/** A change that cannot be made leaves the call as it was, and gives the `problem`, so that the approver decides. */
export const redraft: Redraft = async (at, call, requests) => {
  const ctx = at as UnitContext;
  const { tool, written } = call;
  let draft = draftOf(ctx, call, requests[0]?.inBatch === true);
  let { args } = call;
  let problem: string | undefined;
  for (const index of requests.keys()) {
    const reply = await changesTo(ctx, call, draft, requests.slice(0, index + 1));
    try {
      if (!reply.changes) throw new CadreError("declined", reply.problem ?? "");
      // An argument that the model only repeated keeps its exact value.
      const changes = Object.fromEntries(
        Object.entries(reply.changes).filter(
          ([name, value]) => hashValue(value) !== hashValue(draft.args[name] ?? null),
        ),
      );
      const scope = {
        ...written?.scope,
        inputs: { ...(written?.scope.inputs as JsonObject), ...draft.values },
      };
      const source = { author: "model" as const, scope, reader: ctx.run.results };
      const next = changed(args, fillArguments(changes, tool.inputSchema, source));
      vet(permissionsAt(ctx), tool, next, ctx.run.settings);
      problem = hashValue(next) === hashValue(args) ? "It proposed the same call again." : undefined;
      args = next;
      draft = { ...draft, args: changed(draft.args, changes) };
    } catch (error) {
      problem = messageOf(error);
    }
  }
  return { args, problem };
};
