import type { Finding } from "../../core/doctor.js";
import { messageOf } from "../../core/errors.js";
import { isObject, shorten } from "../../core/json.js";
import type { Message, Model, ModelReply, ModelRequest } from "../../core/model.js";
import { misfit } from "../../core/schema-check.js";
import { faultIn, withTextCalls } from "../../units/model-call.js";
import type { Setup } from "../company.js";

type Verdict = Pick<Finding, "status" | "message">;
type Ask = (request: Omit<ModelRequest, "agent">) => Promise<ModelReply>;

const ok = (message: string): Verdict => ({ status: "ok", message });
const failed = (message: string): Verdict => ({ status: "failed", message });
const user = (text: string): Message => ({ role: "user", text });
const quoted = ({ text }: ModelReply) => JSON.stringify(shorten(text.trim(), 120));

async function text(ask: Ask): Promise<Verdict> {
  const started = performance.now();
  const reply = await ask({ purpose: "prompt", messages: [user("Reply with the one word: ready")] });
  const fault = faultIn(reply);
  return fault
    ? failed(`Its reply cannot be used. ${fault} If it thinks first, raise its \`maxTokens\`.`)
    : ok(`It answered in ${((performance.now() - started) / 1000).toFixed(1)} s.`);
}

const LOCKER = {
  name: "lockers.code",
  description: "Gives the code of a locker.",
  inputSchema: { type: "object", properties: { locker: { type: "integer" } }, required: ["locker"] },
};

/** The result goes back too, since that is where an endpoint refuses a missing signature or an id. */
async function toolCall(ask: Ask): Promise<Verdict> {
  const messages = [user("Use your tool to find the code of locker 7, and tell me the code.")];
  const first = await ask({ purpose: "think", messages, tools: [LOCKER] });
  const { text, toolCalls, replay } = first;
  if (
    !toolCalls.some(({ name, args }) => name === LOCKER.name && isObject(args) && Number(args.locker) === 7)
  ) {
    const did = toolCalls.length > 0 ? "made the wrong call" : `called no tool, and said ${quoted(first)}`;
    return failed(
      `It ${did}. Employees need a model that is trained to call tools, on a server that has tool calls turned on.`,
    );
  }
  const results = toolCalls.map(({ id }): Message => ({ role: "tool", callId: id, text: "4821" }));
  const second = await ask({
    purpose: "think",
    messages: [...messages, { role: "assistant", text, toolCalls, replay }, ...results],
    tools: [LOCKER],
  });
  if (second.text.includes("4821")) return ok("It called a tool and read the result.");
  const message = `It called a tool, but its answer ${quoted(second)} does not hold the result. Check the server's chat template, or use a larger model.`;
  return { status: "warning", message };
}

const ORDER = {
  type: "object",
  properties: { item: { enum: ["bolts", "nuts"] }, count: { type: "integer" }, note: { type: "string" } },
  required: ["item", "count"],
  additionalProperties: false,
};

async function structured(ask: Ask): Promise<Verdict> {
  const reply = await ask({
    purpose: "plan",
    messages: [user("Write down an order of 12 bolts.")],
    schema: ORDER,
  });
  const fault = reply.value === undefined ? `It said ${quoted(reply)}.` : misfit(ORDER, reply.value);
  return fault
    ? failed(
        `Its reply does not fit the schema. ${fault} Directors and managers need a model that writes JSON.`,
      )
    : ok("Its reply fitted a schema.");
}

function price(spent: (number | null)[], limited: boolean): Verdict {
  if (!spent.includes(null))
    return ok(`These calls cost $${spent.reduce((sum: number, cost) => sum + (cost ?? 0), 0).toFixed(4)}.`);
  const message = "No price is known, so no limit on cost applies to it. Set its `price` in cadre.yaml.";
  return { status: limited ? "warning" : "ok", message };
}

async function shutdown(model: Model, signal: AbortSignal): Promise<Verdict | undefined> {
  const day = await model.shutdownDate?.(signal);
  if (!day) return undefined;
  const when = day < new Date().toISOString().slice(0, 10) ? "was due to be" : "will be";
  const advice = "Name its successor in CADRE_MODEL, or under `models` in cadre.yaml.";
  return { status: "warning", message: `It ${when} shut down on ${day}. ${advice}` };
}

/** Tries one model, without the fallback that would hide its faults. With `quick`, only its settings are read. */
export async function examineModel(
  setup: Setup,
  name: string,
  signal: AbortSignal,
  quick = false,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  let subject = name;
  async function tried(check: string, work: () => Promise<Verdict | undefined> | Verdict) {
    const verdict = await (async () => work())().catch((error) => failed(messageOf(error)));
    signal.throwIfAborted();
    if (verdict) findings.push({ area: "model", subject, check, ...verdict });
    return verdict?.status !== "failed";
  }
  let model: Model | undefined;
  await tried("settings", async () => {
    const whole = setup.models.get(name);
    model = whole.primary ?? whole;
    if (model.name && model.name !== name) subject = `${name} (${model.name})`;
    return undefined;
  });
  const alone = model as Model | undefined;
  if (!alone || quick) return findings;
  const spent: (number | null)[] = [];
  const ask: Ask = async (given) => {
    const request = { ...given, agent: "doctor" };
    // Runs ask for a stream when a person is watching.
    const reply = await alone.call(request, signal, request.purpose === "prompt" ? () => {} : undefined);
    spent.push(reply.usage.costUsd);
    return withTextCalls(reply, request);
  };
  if (await tried("text", () => text(ask))) {
    await tried("tool call", () => toolCall(ask));
    await tried("structured reply", () => structured(ask));
    await tried("price", () => price(spent, limitsCost(setup)));
  }
  await tried("shutdown", () => shutdown(alone, signal));
  return findings;
}

const limitsCost = ({ settings, organisation }: Setup) =>
  (settings.spendingCap?.day ?? settings.spendingCap?.month) !== undefined ||
  [settings, ...Object.values(organisation.graphs)].some(({ limits }) => limits?.costUsd !== undefined);
