// Steps as a graph writes them, but in a list. An employee plans in this form, and a lead may reply in it too.
import { z } from "zod";
import { durationSchema } from "../../core/duration.js";
import { suggest } from "../../core/errors.js";
import { type Json, mapStrings } from "../../core/json.js";
import { toolName } from "../../core/permissions.js";
import {
  effectsSchema,
  jsonObjectSchema,
  jsonSchema,
  namesSchema,
  type Plan,
  type Step,
  type Steps,
} from "../../core/plan.js";
import { waitSchema } from "../../core/wait.js";
import type { Offer } from "./offer.js";
import { asId, matched, optional } from "./spelling.js";

const text = optional(z.string());

/** A key that is not known is refused: dropped in silence, it could be the condition of a write. */
export const listedStepSchema = z.strictObject({
  id: optional(z.coerce.string()),
  ...{ agent: text, task: text, skill: text, tool: text, prompt: text, template: text, description: text },
  graph: text,
  ask: text,
  fail: text,
  choices: optional(z.array(z.coerce.string()).min(1)),
  default: optional(jsonSchema),
  wait: optional(waitSchema),
  with: optional(jsonObjectSchema),
  needs: optional(z.union([namesSchema, z.array(z.coerce.string())])),
  if: optional(z.union([z.string(), z.boolean()])),
  forEach: optional(z.union([z.string(), z.array(jsonSchema)])),
  rows: text,
  concurrency: optional(z.int().positive()),
  retries: optional(z.int().min(0).max(20)),
  timeout: optional(durationSchema),
  effects: optional(effectsSchema),
  outputSchema: optional(jsonObjectSchema),
});

type Listed = z.infer<typeof listedStepSchema>;

/**
 * A step that is written twice is done once. A lone member takes over whatever its step leaves out of the
 * planner's own `task`, `effects` and `rows`.
 */
function tidied(written: Listed[], own: Step): Listed[] {
  const steps = [...new Map(written.map((step) => [JSON.stringify(step), step])).values()];
  const [only] = steps;
  if (steps.length > 1 || only?.agent === undefined) return steps;
  const task = only.task ?? (only.tool === undefined ? own.task : undefined);
  return [{ ...only, task, effects: only.effects ?? own.effects, rows: only.rows ?? own.rows }];
}

/** The plan that a list of steps stands for, and what is wrong with the names in it. */
export function readListed(written: Listed[], output: Json | undefined, offer: Offer, own: Step) {
  const paths = offer.team.map(({ path }) => path);
  const faults: string[] = [];
  const ids = new Map<string, string>();
  const steps: Steps = {};
  const listed = tidied(written, own).map(({ id: given, ...fields }) => {
    const step: Step = {
      ...fields,
      agent: matched(fields.agent, paths),
      skill: matched(fields.skill, offer.skills),
      tool: matched(fields.tool && toolName(fields.tool), offer.tools),
    };
    const base = asId(
      given ?? step.agent?.split("/").at(-1) ?? step.skill ?? step.tool ?? step.graph ?? "text",
    );
    let id = base;
    for (let count = 2; Object.hasOwn(steps, id); count++) id = `${base}-${count}`;
    if (given !== undefined && id !== base) faults.push(`Two steps have the id "${given}".`);
    steps[id] = step;
    if (given !== undefined) ids.set(given, id);
    return [id, step] as const;
  });
  // A step may be named by its agent, if that agent has only the one.
  for (const [id, { agent }] of listed) {
    if (agent && !ids.has(agent) && listed.filter(([, other]) => other.agent === agent).length === 1)
      ids.set(agent, id);
  }
  const idOf = (name: string) => ids.get(matched(name, [...ids.keys()]) ?? name) ?? name;
  const mend = (value: Json) =>
    mapStrings(value, (words) =>
      words.replace(
        /\$\{\{\s*steps\.([^.\s{}]+)(?!\.(?:outputs|outcome|conclusion)\b)(\.[^{}\s]{1,300})?\s*\}\}/g,
        (_, id: string, field = ".output") => `\${{ steps.${idOf(id)}${field} }}`,
      ),
    );
  for (const [id, step] of listed) {
    const needs = step.needs?.length ? step.needs.map(idOf) : undefined;
    const named = typeof step.wait === "object" ? step.wait : {};
    for (const form of ["reply", "replies"] as const) if (named[form]) named[form] = idOf(named[form]);
    steps[id] = mend(JSON.parse(JSON.stringify({ ...step, needs }))) as Step;
    if (step.agent === undefined || paths.includes(step.agent)) continue;
    const below = paths.find((path) => path.endsWith(`/${step.agent}`));
    const hint = below ? `Write "${below}".` : suggest(step.agent, paths);
    faults.push(`${id}: "${step.agent}" is not a member who can be given work. ${hint}`);
  }
  const plan: Plan = { steps, ...(output !== undefined && { output: mend(output) }) };
  return { plan, faults };
}
