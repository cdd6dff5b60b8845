import { z } from "zod";
import { durationSchema } from "./duration.js";
import { type Field, fieldsIn, isCopy, isUnder, kindOf, recipientsIn, valuesAt } from "./fields.js";
import { asText, isObject, type Json, type JsonObject } from "./json.js";
import { addressingSchema } from "./people.js";
import { fits, fitsValue, type Judging } from "./rule-values.js";

const patternSchema = z.union([z.string(), z.number(), z.boolean()]);

const callsSchema = z.strictObject({
  tool: z.string().min(1),
  with: z
    .record(z.string(), z.union([patternSchema, z.array(patternSchema).min(1)]))
    .optional()
    .describe("A pattern, or a list of them, by argument. `message.to` names a nested one."),
});

const ruleSchema = z.union([z.string().min(1), callsSchema]);

const askSchema = callsSchema.extend({
  ...addressingSchema.shape,
  timeout: durationSchema.optional().describe("The call fails if nobody has decided by then."),
});

export const permissionsSchema = z.strictObject({
  allow: z.array(ruleSchema).optional(),
  ask: z.array(z.union([z.string().min(1), askSchema])).optional(),
  deny: z.array(ruleSchema).optional(),
});

export type Permissions = z.infer<typeof permissionsSchema>;
export type Rule = string | z.infer<typeof askSchema>;

/** `mcp__server__tool` is another spelling of `server.tool`, and `mcp__server` of `server.*`. */
export function toolName(written: string): string {
  const [, server, tool] = /^mcp__(.+?)(?:__(.+))?$/.exec(written) ?? [];
  return server ? `${server}.${tool ?? "*"}` : written;
}

/** Whether a pattern can fit some tool of this server. */
export const reachesServer = (pattern: string, server: string): boolean =>
  pattern.startsWith(`${server}.`) || matchesTool([pattern], `${server}.`);

export function matchesTool(patterns: readonly string[], tool: string): boolean {
  return patterns.some((pattern) => fits(toolName(pattern), tool));
}

export const patternOf = (rule: Rule): string => toolName(typeof rule === "string" ? rule : rule.tool);

type Condition = [field: string, patterns: string[]];

export const conditionsOf = (rule: Rule): Condition[] =>
  Object.entries((typeof rule === "object" && rule.with) || {}).map(([name, given]) => [
    name,
    [given].flat().map(String),
  ]);

/** A recipient may be an object, such as `{ name, email }`. */
function textsOf(value: Json): string[] {
  const inner = isObject(value) ? fieldsIn(value).map((field) => asText(field.value)) : [];
  const addresses = inner.filter((text) => text.includes("@"));
  return addresses.length > 0 ? addresses : [asText(value)];
}

/** To allow a call every value must fit; to stop one, any value is enough. `others` are judged with the field's own. */
export function meets([name, patterns]: Condition, args: JsonObject, judging: Judging, others: Field[] = []) {
  const own = valuesAt(args, name).flatMap(textsOf);
  const values = [...own, ...others.map(({ value }) => asText(value))];
  const kind = others.length > 0 ? "recipient" : kindOf(name.split("."));
  const fit = (value: string) => fitsValue(patterns, value, kind, judging);
  return judging.allowing ? own.length > 0 && values.every(fit) : values.some(fit);
}

/**
 * A condition on who gets something holds for the recipients in every field that the rule does not name itself.
 * One that stops a copy, such as `bcc: "*@*"`, is about copies alone.
 */
function applies(rule: Rule, tool: string, args: JsonObject, judging: Judging): boolean {
  if (!fits(patternOf(rule), tool)) return false;
  const conditions = conditionsOf(rule);
  return conditions.every((condition) => {
    const [name, patterns] = condition;
    const path = name.split(".");
    if (kindOf(path) !== "recipient" && !patterns.some((pattern) => pattern.includes("@")))
      return meets(condition, args, judging);
    const recipients = recipientsIn(args);
    const isRecipient = kindOf(path) === "recipient" || recipients.some((each) => isUnder(each.path, name));
    const unnamed = recipients.filter((each) => !conditions.some(([named]) => isUnder(each.path, named)));
    return meets(condition, args, judging, isRecipient && (judging.allowing || !isCopy(path)) ? unnamed : []);
  });
}

function specificity(rule: Rule): number {
  const pattern = patternOf(rule);
  const width = pattern.includes("*") ? pattern.replaceAll("*", "").length : 1000;
  return conditionsOf(rule).length * 10_000 + width;
}

export interface Ruling {
  verdict: "allow" | "ask" | "deny";
  /** The winning rule names the tool in full, with no `*`. */
  byName: boolean;
  /** The rule that won. */
  entry: Rule;
}

/**
 * `deny` always wins, then the most specific rule. Between equals the later layer wins (a graph's
 * over the organisation's), and within a layer `ask`. Undefined if no rule applies. Paths start at `dir`.
 */
export function rule(
  layers: readonly Permissions[],
  tool: string,
  args: JsonObject,
  dir?: string,
): Ruling | undefined {
  const denial = layers
    .flatMap(({ deny = [] }) => deny)
    .find((entry) => applies(entry, tool, args, { allowing: false, dir }));
  if (denial) return { verdict: "deny", byName: false, entry: denial };
  let best: { entry: Rule; verdict: "allow" | "ask" } | undefined;
  for (const layer of layers) {
    for (const verdict of ["allow", "ask"] as const) {
      for (const entry of layer[verdict] ?? []) {
        const wins = !best || specificity(entry) >= specificity(best.entry);
        if (wins && applies(entry, tool, args, { allowing: verdict === "allow", dir }))
          best = { entry, verdict };
      }
    }
  }
  return best && { ...best, byName: patternOf(best.entry) === tool };
}
