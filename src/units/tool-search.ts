// An employee with more tools than a model can choose among is shown those that fit its task, and finds the others.
import { isObject, shorten } from "../core/json.js";
import type { ToolOffer } from "../core/model.js";
import { matchesTool } from "../core/permissions.js";
import { ranked, scores, termsOf } from "../core/rank.js";
import type { Tool } from "../core/tool.js";
import { tokensIn } from "./prompts.js";

export const FIND_TOOLS = "find_tools";

/** OpenAI takes 128 tools in a request, and every model chooses worse long before that. */
const MOST_OFFERED = 64;
/** This many are always offered, however small the model's context is. */
const FEW = 20;
const AT_FIRST = 10;
const PER_SEARCH = 8;
const MOST_FOUND = 40;
/** A plan is written in one reply, with no turn in which to search. */
const MOST_PLANNED = 128;
const SHORTLIST = 30;
const QUERY_CHARS = 4000;
const GUIDE_CHARS = 4000;

const spaced = (name: string) => name.replace(/([a-z])([A-Z])/g, "$1 $2");

/** The tools that fit some words, best first. A word in a tool's name counts twice. */
function search(tools: Tool[], words: string, { all = false } = {}): Tool[] {
  const query = spaced(words.slice(0, QUERY_CHARS));
  const byName = scores(
    tools.map(({ name }) => spaced(name)),
    query,
  );
  const points = scores(
    tools.map(({ name, description }) => `${spaced(name)} ${description.slice(0, 1000)}`),
    query,
  ).map((score, index) => score + (byName[index] ?? 0));
  const best = ranked(tools, points).slice(0, all ? undefined : points.filter(Boolean).length);
  // The best tool for each word comes first, so that many tools for one thing do not crowd another thing out.
  const unmet = termsOf(query);
  const leaders = best.filter(
    ({ name }) => [...termsOf(spaced(name))].filter((term) => unmet.delete(term)).length > 0,
  );
  return [...new Set([...leaders, ...best])];
}

const serverOf = ({ name }: ToolOffer) => name.split(".")[0] ?? name;

/** The tool that finds the others. */
export function finder(tools: Tool[]): ToolOffer {
  const servers = shorten([...new Set(tools.map(serverOf))].join(", "), 600);
  return {
    name: FIND_TOOLS,
    description: `You hold ${tools.length} tools, and are shown only a few. Search them by English keywords or by name before you say that you have none for a job. They are from: ${servers}.`,
    inputSchema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  };
}

/** What a turn offers of the `granted` tools. `found` names those that the searches so far gave, oldest first. */
export function toolsToOffer(granted: Tool[], task: string, found: string[], contextTokens: number): Tool[] {
  const fits = () => tokensIn(JSON.stringify(granted.map(offerOf))) < contextTokens / 2;
  if (granted.length <= FEW || (granted.length <= MOST_OFFERED && fits())) return granted;
  const shown = new Set([
    ...granted.filter(({ name }) => matchesTool(["user.ask", "memory.*"], name)),
    ...search(granted, task).slice(0, AT_FIRST),
    ...found.slice(-MOST_FOUND).flatMap((name) => granted.find((tool) => tool.name === name) ?? []),
  ]);
  return [...shown];
}

/** A tool as a model is shown it. A model fills in what it sees, so an optional `readOnly` argument is left out. */
export function offerOf({ name, description, inputSchema }: Tool): ToolOffer {
  const { properties, required } = inputSchema;
  if (!isObject(properties)) return { name, description, inputSchema };
  const shown = Object.entries(properties).filter(
    ([key, property]) =>
      !(isObject(property) && property.readOnly === true) || [required].flat().includes(key),
  );
  return { name, description, inputSchema: { ...inputSchema, properties: Object.fromEntries(shown) } };
}

/** What a call to `find_tools` gives. */
export function findTools(granted: Tool[], query: string): { text: string; tools: string[] } {
  const found = search(granted, query).slice(0, PER_SEARCH);
  const lines = found.map(
    ({ name, description }) => `- ${name}: ${shorten(description.replace(/\s+/g, " "), 120)}`,
  );
  return {
    text:
      found.length > 0 ? `You can now call these:\n${lines.join("\n")}` : "No tool fits. Try other words.",
    tools: found.map(({ name }) => name),
  };
}

/** The tools that an employee in `mode: plan` is shown. */
export const toolsToPlan = (granted: Tool[], task: string): Tool[] =>
  granted.length > MOST_PLANNED ? search(granted, task, { all: true }).slice(0, SHORTLIST) : granted;

/** What the servers of these tools say about using them, as paragraphs for a prompt. */
export function guidesTo(tools: Tool[]): string[] {
  const guides = new Map(
    tools.flatMap((tool) => (tool.instructions ? [[serverOf(tool), tool.instructions]] : [])),
  );
  return [...guides].map(
    ([server, text]) => `The server ${server} says this of its tools:\n${shorten(text, GUIDE_CHARS)}`,
  );
}
