import { z } from "zod";
import { asText, type Json, type JsonObject } from "./json.js";

const ruleSchema = z.union([
  z.string().min(1),
  z.strictObject({
    tool: z.string().min(1),
    with: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  }),
]);

export const permissionsSchema = z.strictObject({
  allow: z.array(ruleSchema).optional(),
  ask: z.array(ruleSchema).optional(),
  deny: z.array(ruleSchema).optional(),
});

export type Permissions = z.infer<typeof permissionsSchema>;
type Rule = z.infer<typeof ruleSchema>;

/** `mcp__server__tool` is another spelling of `server.tool`, and `mcp__server` of `server.*`. */
export function toolName(written: string): string {
  const [, server, tool] = /^mcp__(.+?)(?:__(.+))?$/.exec(written) ?? [];
  return server ? `${server}.${tool ?? "*"}` : written;
}

/** Whether `text` fits a pattern in which `*` stands for anything. Linear, whatever the text. */
function fits(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

export function matchesTool(patterns: readonly string[], tool: string): boolean {
  return patterns.some((pattern) => fits(toolName(pattern), tool));
}

/** The separate values in an argument. Addresses come as a list or in one string, with or without names. */
function valuesIn(pattern: string, argument: Json | undefined): string[] {
  const values = (Array.isArray(argument) ? argument : [argument]).map((value) =>
    asText(value).toLowerCase(),
  );
  if (!pattern.includes("@")) return values;
  return values.flatMap((value) => {
    const addresses = value.split(/[\s,;<>()"]+/).filter((word) => word.includes("@"));
    return addresses.length > 0 ? addresses : [value];
  });
}

/** To allow a call every value must fit; to stop one, any value is enough. */
function applies(rule: Rule, tool: string, args: JsonObject, allowing: boolean): boolean {
  if (typeof rule === "string") return matchesTool([rule], tool);
  if (!matchesTool([rule.tool], tool)) return false;
  return Object.entries(rule.with ?? {}).every(([name, expected]) => {
    const pattern = String(expected).toLowerCase();
    const values = valuesIn(pattern, args[name]);
    if (!allowing) return values.some((value) => fits(pattern, value));
    const climbs = (value: string) => /(^|[\\/])\.\.([\\/]|$)/.test(value);
    return values.length > 0 && values.every((value) => fits(pattern, value) && !climbs(value));
  });
}

const patternOf = (rule: Rule) => toolName(typeof rule === "string" ? rule : rule.tool);

function specificity(rule: Rule): number {
  const pattern = patternOf(rule);
  const conditions = typeof rule === "string" ? 0 : Object.keys(rule.with ?? {}).length;
  return conditions * 10_000 + (pattern.includes("*") ? pattern.replaceAll("*", "").length : 1000);
}

export interface Ruling {
  verdict: "allow" | "ask" | "deny";
  /** The winning rule names the tool in full, with no `*`. */
  byName: boolean;
}

/**
 * `deny` always wins, then the most specific rule. Between equals the later layer wins (a graph's
 * over the organisation's), and within a layer `ask`. Undefined if no rule applies.
 */
export function rule(layers: readonly Permissions[], tool: string, args: JsonObject): Ruling | undefined {
  if (layers.some((layer) => layer.deny?.some((entry) => applies(entry, tool, args, false)))) {
    return { verdict: "deny", byName: false };
  }
  let best: { entry: Rule; verdict: "allow" | "ask" } | undefined;
  for (const layer of layers) {
    for (const verdict of ["allow", "ask"] as const) {
      for (const entry of layer[verdict] ?? []) {
        const wins = !best || specificity(entry) >= specificity(best.entry);
        if (wins && applies(entry, tool, args, verdict === "allow")) best = { entry, verdict };
      }
    }
  }
  return best && { verdict: best.verdict, byName: patternOf(best.entry) === tool };
}
