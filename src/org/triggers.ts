import { messageOf, suggest } from "../core/errors.js";
import { isRequired, unknownInput } from "../core/inputs.js";
import { referencesIn } from "../core/needs.js";
import type { Graph } from "../core/organisation.js";
import { asReference, isAlwaysText } from "../core/references.js";
import type { Env } from "../core/settings.js";
import {
  EVENT_FIELDS,
  secretVariable,
  TRIGGER_KINDS,
  type TriggerKind,
  triggerProblem,
} from "../core/triggers.js";
import type { Document } from "./document.js";

function referenceFault(value: unknown, kind: TriggerKind): string | undefined {
  try {
    for (const [root, field] of referencesIn(value, "person")) {
      if (root !== "event") return `A trigger can read only \`event\`, and this reads "${root}".`;
      if (field !== undefined && !EVENT_FIELDS[kind].includes(String(field)))
        return `The event has no field "${field}". ${suggest(String(field), EVENT_FIELDS[kind])}`;
    }
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Checks a graph's webhook, file and mail triggers, and returns the secrets that they use. */
export function checkTriggers(document: Document, graph: Graph | undefined, env: Env): string[] {
  const triggers = graph?.triggers;
  if (!graph || !triggers) return [];
  for (const kind of TRIGGER_KINDS) {
    const trigger = triggers[kind];
    if (!trigger) continue;
    const { if: condition, inputs = {} } = trigger;
    // Any input of a webhook may be a field of its body.
    const supplied = (name: string) =>
      kind === "webhook" || [...EVENT_FIELDS[kind], "event", ...Object.keys(inputs)].includes(name);
    const [missing] =
      Object.entries(graph.inputs).find(([name, input]) => isRequired(input) && !supplied(name)) ?? [];
    const faults = {
      if:
        condition &&
        (isAlwaysText(condition)
          ? "This is text, and so always true. Put the whole condition inside one ${{ }}."
          : referenceFault(asReference(condition), kind)),
      id: "id" in trigger && referenceFault(trigger.id, kind),
      inputs:
        unknownInput(`The graph ${graph.name}`, graph.inputs, Object.keys(inputs)) ??
        referenceFault(inputs, kind) ??
        (missing &&
          `Give the input "${missing}" a value under inputs, or name it as a field of the event: ${EVENT_FIELDS[kind].join(", ")}.`),
    };
    for (const [key, fault] of Object.entries(faults)) if (fault) document.fault(["on", kind, key], fault);
    const problem = triggerProblem(kind, triggers, env);
    if (problem) document.warn(["on", kind], problem);
  }
  if (!triggers.webhook) return [];
  const variable = secretVariable(triggers.webhook.secret);
  if (!variable)
    document.fault(["on", "webhook", "secret"], "Put the secret in .env, and name it here as ${VARIABLE}.");
  return triggerProblem("webhook", triggers, env) ? [] : [env[variable ?? ""] ?? []].flat();
}
