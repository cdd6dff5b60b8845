import { randomUUID } from "node:crypto";
import { parseBody } from "../core/body.js";
import { wrongCall } from "../core/calls.js";
import { CadreError, messageOf } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { expand } from "../core/references.js";
import { secretVariable, type TriggerEvent, triggerProblem } from "../core/triggers.js";
import type { Engine } from "../runs/engine.js";
import { receive } from "./events.js";
import { verify } from "./signatures.js";

const PRIVATE = /authorization|cookie|signature|token|secret|api-key/;

/** A field that is given several times is a list. Of an uploaded file, only the name is kept. */
function fieldsOf(entries: Iterable<[string, string | File]>): JsonObject {
  const fields = new Map<string, string[]>();
  for (const [name, value] of entries) {
    if (!fields.has(name)) fields.set(name, []);
    fields.get(name)?.push(typeof value === "string" ? value : value.name);
  }
  return Object.fromEntries([...fields].map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? "")]));
}

async function bodyOf(bytes: Buffer, type: string): Promise<Json> {
  const text = new TextDecoder().decode(bytes);
  if (!text.trim()) return {};
  // Unless they are told otherwise, curl calls JSON a form and fetch calls it text.
  if (/json/i.test(type) || /^\s*(\{\s*["}]|\[\s*[{"\]])/.test(text)) return parseBody(text);
  if (!/form-urlencoded|form-data/i.test(type)) return text;
  const form = await new Response(new Uint8Array(bytes), { headers: { "content-type": type } })
    .formData()
    .catch(() => {
      throw wrongCall("The body is not the form that its Content-Type says.");
    });
  const fields = fieldsOf(form);
  // GitHub and Slack put their JSON in a form's one field.
  const { payload, ...rest } = fields;
  const wrapped = typeof payload === "string" && payload.startsWith("{") && Object.keys(rest).length === 0;
  return wrapped ? parseBody(payload) : fields;
}

function idIn(event: JsonObject, written: string): string {
  try {
    const id = asText(expand(written, { event }, "person"));
    if (id.trim()) return id;
    throw new Error("It is empty.");
  } catch (error) {
    throw wrongCall(`The event has no id at ${written}. ${messageOf(error)}`);
  }
}

/** Takes one call of a graph's webhook. A call that cannot prove the secret changes nothing. */
export async function webhook(engine: Engine, name: string, request: Request): Promise<TriggerEvent> {
  const { organisation, settings } = engine.company.setup;
  const graph = Object.hasOwn(organisation.graphs, name) ? organisation.graphs[name] : undefined;
  const trigger = graph?.triggers?.webhook;
  // The caller is not known yet, so it is not told which graphs there are.
  if (!graph || !trigger) throw new CadreError("not_found", "There is no webhook at this address.");
  if (triggerProblem("webhook", { webhook: trigger }, settings.env))
    throw new CadreError("denied", "This webhook has no secret yet. `cadre check` says how to set one.");
  const bytes = Buffer.from(await request.arrayBuffer());
  const delivery = verify(request, bytes, settings.env[secretVariable(trigger.secret) ?? ""] as string);
  const { headers, url } = request;
  const event = {
    body: await bodyOf(bytes, headers.get("content-type") ?? ""),
    headers: fieldsOf([...headers].filter(([header]) => !PRIVATE.test(header))),
    query: fieldsOf([...new URL(url).searchParams].filter(([field]) => field !== "token")),
  };
  const ping = headers.get("x-github-event") === "ping";
  const id = trigger.id === undefined || ping ? delivery : idIn(event, trigger.id);
  const { type, action } = isObject(event.body) ? event.body : ({} as JsonObject);
  const words = [headers.get("x-github-event") ?? type, action, id].filter(
    (word) => typeof word === "string",
  );
  const summary = words.join(" ") || `${bytes.length} bytes`;
  const received = await receive(engine, {
    graph,
    kind: "webhook",
    id: id ?? randomUUID(),
    summary,
    event,
    ignored: ping,
  });
  if (received.error) throw wrongCall(received.error);
  return received;
}
