import { z } from "zod";
import { suggest } from "../../core/errors.js";
import { type Json, mapStrings } from "../../core/json.js";
import type { Fact } from "../../core/memory.js";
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
import type { Offer } from "./offer.js";

const MOST_STEPS = 100;

/** Models write null, or "", for a field that they have no use for. */
const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());

const replySchema = z.object({
  steps: z
    .array(
      z.object({
        id: optional(z.coerce.string()),
        agent: optional(z.string()),
        task: optional(z.string()),
        skill: optional(z.string()),
        tool: optional(z.string()),
        prompt: optional(z.string()),
        with: optional(jsonObjectSchema),
        needs: optional(z.union([namesSchema, z.array(z.coerce.string())])),
        effects: optional(effectsSchema),
      }),
    )
    .max(MOST_STEPS)
    .default([]),
  next: z.enum(["finish", "look", "ask", "decline"]).default("finish"),
  output: optional(jsonSchema),
  remember: optional(z.array(z.object({ text: z.string(), replaces: optional(z.string()) })).max(10)),
});

export interface Proposed {
  plan: Plan;
  next: z.infer<typeof replySchema>["next"];
  remember?: Fact[];
}

const plain = (name: string) =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_.-]+/g, "-");

/** `Data Analyst ` is `data-analyst`. A name that matches nothing stays, to be refused with the valid ones. */
const matched = (name: string | undefined, valid: readonly string[]) =>
  name === undefined || valid.includes(name)
    ? name
    : (valid.find((other) => plain(other) === plain(name)) ?? name);

const asId = (name: string) =>
  name
    .trim()
    .replace(/[^\p{L}\p{N}_-]+/gu, "-")
    .replace(/^(?![\p{L}])/u, "s")
    .slice(0, 60);

type Written = z.infer<typeof replySchema>["steps"];

/** A step written twice is done once. A lone member with no task gets the planner's own, word for word. */
function tidied(written: Written, ownTask?: string): Written {
  const steps = [...new Map(written.map((step) => [JSON.stringify(step), step])).values()];
  const [only] = steps;
  const handsOn = steps.length === 1 && only?.agent !== undefined;
  return handsOn ? [{ ...only, task: only.task ?? ownTask }] : steps;
}

/** The plan in a model's reply, in the one plan shape; or what is wrong with the reply. */
export function readReply(value: Json, names: Offer["names"], ownTask?: string): Proposed | string[] {
  const parsed = replySchema.safeParse(value);
  if (!parsed.success)
    return parsed.error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${path.join(".") || "The reply"}: ${message}.`);
  const faults: string[] = [];
  const ids = new Map<string, string>();
  const steps: Steps = {};
  const listed = tidied(parsed.data.steps, ownTask).map(({ id: written, ...fields }) => {
    const step: Step = {
      ...fields,
      agent: matched(fields.agent, names.agent),
      skill: matched(fields.skill, names.skill),
      tool: matched(fields.tool && toolName(fields.tool), names.tool),
    };
    const base = asId(written ?? step.agent ?? step.skill ?? step.tool ?? "text");
    let id = base;
    for (let count = 2; Object.hasOwn(steps, id); count++) id = `${base}-${count}`;
    if (written !== undefined && id !== base) faults.push(`Two steps have the id "${written}".`);
    steps[id] = step;
    if (written !== undefined) ids.set(written, id);
    return [id, step] as const;
  });
  // A step may be named by its agent, if that agent has only the one.
  for (const [id, { agent }] of listed) {
    if (agent && !ids.has(agent) && listed.filter(([, other]) => other.agent === agent).length === 1)
      ids.set(agent, id);
  }
  const idOf = (name: string) => ids.get(matched(name, [...ids.keys()]) ?? name) ?? name;
  const mend = (written: Json) =>
    mapStrings(written, (text) =>
      text.replace(
        /\$\{\{\s*steps\.([^.\s{}]+)(\.[^{}\s]{1,300})?\s*\}\}/g,
        (_, id: string, field = ".output") => `\${{ steps.${idOf(id)}${field} }}`,
      ),
    );
  for (const [id, step] of listed) {
    steps[id] = mend(
      JSON.parse(JSON.stringify({ ...step, needs: step.needs?.length ? step.needs.map(idOf) : undefined })),
    ) as Step;
    if (step.agent !== undefined && !names.agent.includes(step.agent)) {
      faults.push(
        `${id}: "${step.agent}" is not a member who can be given work. ${suggest(step.agent, names.agent)}`,
      );
    }
  }
  const { next, output, remember } = parsed.data;
  const facts = remember?.length ? { remember } : {};
  return faults.length > 0
    ? faults
    : { plan: { steps, ...(output !== undefined && { output: mend(output) }) }, next, ...facts };
}
