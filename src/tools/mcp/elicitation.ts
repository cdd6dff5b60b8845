import { setTimeout as sleep } from "node:timers/promises";
import type {
  ElicitRequest,
  ElicitResult,
  InputRequiredResult,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import { isLongNumber } from "../../core/digits.js";
import { CadreError } from "../../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../../core/json.js";
import { misfit } from "../../core/schema-check.js";
import type { Call } from "../source.js";
import { markNumbers } from "./digits.js";

const YES = /^(y|yes|true|ok|done)$/i;
const NO = /^(n|no|false)$/i;

/** The parameters with which a 2026 server is called again after it has asked for input. */
export async function answerRound(name: string, asked: InputRequiredResult, call: Call): Promise<object> {
  const responses: [string, ElicitResult][] = [];
  for (const [key, request] of Object.entries(asked.inputRequests ?? {})) {
    if (request.method !== "elicitation/create") {
      throw new CadreError("tool_failed", `${name} needs ${request.method}, which Cadre does not offer.`);
    }
    responses.push([key, await elicit(name, request.params, call)]);
  }
  const state = asked.requestState === undefined ? {} : { requestState: asked.requestState };
  // With no question, the server only wants to be called again later.
  if (responses.length === 0) return sleep(250, state);
  return { ...state, inputResponses: Object.fromEntries(responses) };
}

/** Error -32042: the server has done nothing, and will do nothing until a person has been to its pages. */
export async function visit(name: string, refusal: UrlElicitationRequiredError, call: Call): Promise<void> {
  const pages = refusal.elicitations;
  if (pages.length === 0) throw new CadreError("tool_failed", `${name} failed: ${refusal.message}`);
  for (const page of pages) {
    if ((await elicit(name, { ...page, mode: "url" }, call)).action !== "accept")
      throw new CadreError("rejected", `${name} was not carried out, since nobody opened ${page.url}`);
  }
}

/** Puts a server's question to a person. Rejects as `ask` does while there is no answer. */
export async function elicit(
  name: string,
  params: ElicitRequest["params"],
  call: Call,
): Promise<ElicitResult> {
  if (params.mode === "url") {
    const question = `${params.message}\nOpen ${params.url} and answer yes when you have finished.`;
    return { action: (await confirms(question, call)) ? "accept" : "decline" };
  }
  const schema = params.requestedSchema as JsonObject;
  const fields = params.requestedSchema.properties as Record<string, JsonObject>;
  if (Object.keys(fields).length === 0) {
    return (await confirms(params.message, call)) ? { action: "accept", content: {} } : { action: "decline" };
  }
  const answer = await call.ask({ question: params.message, schema });
  if (answer === undefined) return { action: "decline" };
  const content = fillIn(fields, answer);
  const fault = misfit(schema, content);
  if (fault) throw new CadreError("tool_failed", `The answer does not fit what ${name} asked for. ${fault}`);
  return { action: "accept", content: markNumbers(content as JsonObject, schema) as ElicitResult["content"] };
}

async function confirms(question: string, call: Call): Promise<boolean> {
  return YES.test(asText(await call.ask({ question, choices: ["yes", "no"] })).trim());
}

/** A form's content, with its defaults. A form of one field may be answered with that value alone. */
export function fillIn(fields: Record<string, JsonObject>, answer: Json): Json {
  const entries = Object.entries(fields);
  const [lone] = entries.length === 1 ? entries : [];
  const given = !isObject(answer) && lone ? { [lone[0]]: answer } : answer;
  if (!isObject(given)) return given;
  return Object.fromEntries(
    entries.flatMap(([key, field]) => {
      const value = given[key] ?? field.default;
      return value === undefined ? [] : [[key, typed(field, value)]];
    }),
  );
}

/** People answer in text, so an answer is converted to the type that its field asks for. */
function typed({ type }: JsonObject, value: Json): Json {
  if (type === "string") return asText(value);
  if (typeof value !== "string") return value;
  const text = value.trim();
  if (type === "boolean" && (YES.test(text) || NO.test(text))) return YES.test(text);
  if ((type !== "number" && type !== "integer") || !/^-?\d+(\.\d+)?$/.test(text)) return value;
  return isLongNumber(text) ? text : Number(text);
}
