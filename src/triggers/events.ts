/*
 * One event is one run. The run's id comes from the event's, so a second delivery or a second server stores no
 * second run. The event is remembered apart from its run too, since a run can be pruned.
 */
import { isCadreError } from "../core/errors.js";
import { hashValue, isObject, type Json, type JsonObject, shorten } from "../core/json.js";
import type { Graph } from "../core/organisation.js";
import { asReference, expand } from "../core/references.js";
import { KEPT_DAYS } from "../core/signals.js";
import {
  TRIGGER_KINDS,
  type TriggerEvent,
  type TriggerKind,
  type TriggerStatus,
  triggerProblem,
} from "../core/triggers.js";
import { isTrue } from "../core/truth.js";
import type { Setup } from "../runs/company.js";
import { createRun } from "../runs/create.js";
import { announceQueued, type Engine } from "../runs/engine.js";

/** By trigger and the event's id. */
const SEEN = "events.seen";
/** By trigger and time. */
const RECENT = "events.recent";
const MOST_RECENT = 20;

export interface Arrival {
  graph: Graph;
  kind: TriggerKind;
  /** The same each time that this event comes. */
  id: Json;
  summary: string;
  event: JsonObject;
  /** The trigger's own reason to start nothing. */
  ignored?: boolean;
}

/** An input that the trigger does not give takes the field of its name, from a webhook's body or from the event. */
function inputsFor({ graph, kind, event }: Arrival): JsonObject {
  const fields: JsonObject = { ...event, ...(isObject(event.body) && event.body), event };
  const named = Object.keys(graph.inputs).filter((name) => Object.hasOwn(fields, name));
  const given = expand(graph.triggers?.[kind]?.inputs ?? {}, { event }, "person") as JsonObject;
  return { ...Object.fromEntries(named.map((name) => [name, fields[name] as Json])), ...given };
}

async function start(
  engine: Engine,
  arrival: Arrival,
  hash: string,
): Promise<Omit<TriggerEvent, "at" | "summary">> {
  const { graph, kind, event, ignored } = arrival;
  const condition = graph.triggers?.[kind]?.if;
  try {
    if (ignored || (condition && !isTrue(expand(asReference(condition), { event }, "person"), false)))
      return { outcome: "ignored" };
    const id = `${graph.name.replaceAll(" ", "-")}@${kind}-${hash}`;
    const { created } = await createRun(engine, { graph: graph.name, inputs: inputsFor(arrival), id });
    if (created) announceQueued(engine, id);
    return { outcome: created ? "started" : "duplicate", runId: id };
  } catch (error) {
    if (engine.closing || !isCadreError(error) || !["invalid_call", "bad_reference"].includes(error.code))
      throw error;
    return { outcome: "refused", error: error.message };
  }
}

/** Starts the event's run, unless it has had one. A refused event is not remembered, so it can come again. */
export async function receive(engine: Engine, arrival: Arrival): Promise<TriggerEvent> {
  const { documents } = engine.store;
  const trigger = `${arrival.graph.name}/${arrival.kind}/`;
  const hash = hashValue([trigger, arrival.id], 20);
  const seen = (await documents.get(SEEN, trigger + hash)) as TriggerEvent | undefined;
  if (seen) return { ...seen, outcome: "duplicate" };
  const at = new Date().toISOString();
  const { redact } = engine.company.setup;
  const event = redact({
    at,
    summary: shorten(redact(arrival.summary), 200),
    ...(await start(engine, arrival, hash)),
  });
  // A run that is there with no note of its event is that of a process which died, or is just about to write one.
  const noted = { ...event, ...(event.outcome === "duplicate" && { outcome: "started" }) };
  if (event.outcome === "refused" || (await documents.swap(SEEN, trigger + hash, undefined, noted)))
    await documents.put(RECENT, `${trigger}${at}/${hash}`, noted);
  return event;
}

/** A file may lie in its folder for years, so its event is never forgotten. */
export async function forgetOldEvents({ store: { documents, signals } }: Engine): Promise<void> {
  await signals.forgetOld();
  const oldest = new Date(Date.now() - KEPT_DAYS * 86_400_000).toISOString();
  for (const [key, { at }] of await documents.list(SEEN))
    if (String(at) < oldest && key.split("/")[1] !== "file") await documents.delete(SEEN, key);
  const counts = new Map<string, number>();
  for (const [key] of await documents.list(RECENT, { reverse: true })) {
    const trigger = key.split("/", 2).join("/");
    const count = (counts.get(trigger) ?? 0) + 1;
    counts.set(trigger, count);
    if (count > MOST_RECENT) await documents.delete(RECENT, key);
  }
}

/** Opens the store only if some graph has a trigger. */
export function triggerStatuses({ organisation, settings }: Setup, engine: () => Promise<Engine>) {
  const all = Object.values(organisation.graphs).flatMap(({ name, triggers = {} }) =>
    TRIGGER_KINDS.filter((kind) => triggers[kind]).map(async (kind): Promise<TriggerStatus> => {
      const range = { prefix: `${name}/${kind}/`, reverse: true, limit: MOST_RECENT };
      const { store } = await engine();
      const recent = (await store.documents.list(RECENT, range)).map(async ([, stored]) => {
        const event = stored as TriggerEvent;
        const status = event.runId && (await store.getRun(event.runId))?.status;
        return { ...event, ...(status && { status }) };
      });
      const sources = {
        webhook: `/hooks/${encodeURIComponent(name)}`,
        file: triggers.file?.path ?? "",
        mail: triggers.mail?.folder ?? "INBOX",
      };
      const problem = triggerProblem(kind, triggers, settings.env);
      const events = await Promise.all(recent);
      return { graph: name, kind, source: sources[kind], ...(problem && { problem }), recent: events };
    }),
  );
  return Promise.all(all);
}
