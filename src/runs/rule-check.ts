// A rule that can never match is a guard that its author believes in and does not have.

import { untilAborted } from "../core/abort.js";
import { suggest } from "../core/errors.js";
import { kindOf } from "../core/fields.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { conditionsOf, matchesTool, type Permissions, patternOf, type Rule } from "../core/permissions.js";
import { fits } from "../core/rule-values.js";
import { choicesAt, choicesOf, typesOf } from "../core/schema-walk.js";
import type { Tool } from "../core/tool.js";
import type { Setup } from "./company.js";

/** A person is waiting for the check, so a server gets less time to start than in a run. */
const LISTING_MS = 10_000;

/** A rule reaches through lists, so a list's schema stands for that of its items too. */
const withItems = (choices: JsonObject[], root: JsonObject) => [...choices, ...choicesAt(choices, 0, root)];

/** The schemas of the field that a rule names, or else what the tool takes in its place. */
function fieldOf(root: JsonObject, name: string): { choices: JsonObject[] } | { hint: string } {
  let choices = choicesOf(root, root);
  const namesIn = () =>
    choices.flatMap(({ properties }) => Object.keys(isObject(properties) ? properties : {}));
  for (const key of namesIn().includes(name) ? [name] : name.split(".")) {
    const names = namesIn();
    const types = typesOf(choices);
    const takesAny = names.length === 0 && (types.length === 0 || types.includes("object"));
    const open = takesAny || choices.some(({ additionalProperties }) => additionalProperties);
    const meant = names.find((each) => each.toLowerCase() === key.toLowerCase());
    if (meant !== key && (meant || !open))
      return { hint: meant ? `Did you mean "${meant}"?` : names.length > 0 ? suggest(key, names) : "" };
    choices = withItems(choicesAt(choices, key, root), root);
  }
  return { choices };
}

/** Every value that a field can have, if its schema lists them. */
function valuesOf(choices: JsonObject[]): Json[] | undefined {
  const listed = choices
    .filter(({ type, enum: list, const: only }) => (list ?? only ?? type ?? "array") !== "array")
    .map(({ type, enum: list, const: only }) =>
      type === "null" ? [] : (list ?? (only === undefined ? type === "boolean" && [true, false] : [only])),
    );
  return listed.length > 0 && listed.every(Array.isArray) ? listed.flat() : undefined;
}

/** `ofMail` says that the tool sends mail. Any other may take a name such as `ada.lovelace` for a recipient. */
function patternFault(
  name: string,
  pattern: string,
  choices: JsonObject[],
  ofMail: boolean,
): string | undefined {
  const values = valuesOf(choices)?.map(asText);
  if (values && !values.some((value) => fits(pattern.toLowerCase(), value.toLowerCase())))
    return `"${name}" is never "${pattern}". It is one of ${values.join(", ")}.`;
  const types = typesOf(choices);
  if (types.length > 0 && types.every((type) => type === "number" || type === "integer"))
    return /^[-\d.*]+$/.test(pattern)
      ? undefined
      : `"${name}" is a number, and rules cannot compare numbers.`;
  if (kindOf(name.split(".")) !== "recipient") return undefined;
  if (/[\\{}|]/.test(pattern))
    return `No address is "${pattern}". Only * stands for other text, and a list gives several patterns.`;
  const [, domain] = (ofMail ? /^@?([^*@]+\.\w+)$/ : /^@([^*]+\.\w+)$/).exec(pattern) ?? [];
  if (domain) return `No address is "${pattern}". Write "*@${domain}".`;
  return /@.*[,;，；、 ].*@/.test(pattern) ? `Write the addresses of "${name}" as a list.` : undefined;
}

function conditionFault(rule: Rule, tool: Tool): string | undefined {
  const ofMail = /mail/i.test(`${tool.name} ${tool.description}`);
  for (const [name, patterns] of conditionsOf(rule)) {
    const field = fieldOf(tool.inputSchema, name);
    if ("hint" in field) return `${tool.name} has no argument "${name}". ${field.hint}`.trim();
    const fault = patterns.map((pattern) => patternFault(name, pattern, field.choices, ofMail)).find(Boolean);
    if (fault) return fault;
  }
  return undefined;
}

/** Why a rule fits no call. Undefined also where that is not known, as for a server that is not set up. */
async function faultOf({ tools, settings }: Setup, rule: Rule): Promise<string | undefined> {
  const pattern = patternOf(rule);
  const isServer = (name: string) => pattern === `${name}.*`;
  const wide = pattern === "*" || Object.keys(settings.servers).some(isServer);
  if ((wide && conditionsOf(rule).length === 0) || tools.missing(pattern).length > 0) return undefined;
  const found = await tools.list([pattern]);
  if (found.length > 0) {
    const faults = found.map((tool) => conditionFault(rule, tool));
    return faults.every(Boolean) ? faults[0] : undefined;
  }
  // A server that does not exist was reported when the files were read.
  const others = (await tools.list([`${pattern.split(".")[0]}.*`])).map(({ name }) => name);
  return others.length > 0 ? `There is no tool "${pattern}". ${suggest(pattern, others)}` : undefined;
}

/** The rules, and the settings under `tools`, that name a tool or an argument which does not exist. */
export async function ruleWarnings(setup: Setup): Promise<string[]> {
  const { settings, organisation } = setup;
  const late = AbortSignal.timeout(LISTING_MS);
  const layers: [string, Permissions][] = [
    ["", settings.permissions],
    ...Object.values(organisation.graphs).map((graph): [string, Permissions] => [
      ` of the graph ${graph.name}`,
      graph.permissions ?? {},
    ]),
  ];
  async function checked(subject: string, rule: Rule, known?: string): Promise<string[]> {
    try {
      const fault = known ?? (await untilAborted(faultOf(setup, rule), late));
      return fault ? [`${subject} cannot work as written. ${fault}`] : [];
    } catch {
      return [
        `${subject} was not checked, since its server gave no list of tools. \`cadre tools\` says why.`,
      ];
    }
  }
  const rules = layers.flatMap(([owner, layer]) => {
    const denied = [...(settings.permissions.deny ?? []), ...(layer.deny ?? [])]
      .filter((rule) => conditionsOf(rule).length === 0)
      .map(patternOf);
    return (["allow", "ask", "deny"] as const).flatMap((verdict) =>
      (layer[verdict] ?? []).map((rule) => {
        const overruled = verdict !== "deny" && matchesTool(denied, patternOf(rule));
        const known = overruled ? "A deny rule covers all that it names, and deny always wins." : undefined;
        return checked(`The ${verdict} rule${owner} for ${patternOf(rule)}`, rule, known);
      }),
    );
  });
  const entries = Object.keys(settings.tools).map((name) =>
    checked(`The entry for ${name} under tools`, name),
  );
  return [...new Set((await Promise.all([...rules, ...entries])).flat())];
}
