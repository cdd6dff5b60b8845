import { parse } from "node:path";
import { messageOf, suggest } from "../core/errors.js";
import { resolveInputs, unknownInput } from "../core/inputs.js";
import { findCycle } from "../core/needs.js";
import type { Graph, Organisation, Schedule } from "../core/organisation.js";
import { checkPlan } from "../core/plan-check.js";
import type { Document, Documents } from "./document.js";
import { checkDefaults, readYaml, stepsIn } from "./plans.js";
import { type Entry, nameIn, register } from "./register.js";
import { graphSchema } from "./schemas.js";
import type { GraphDefinition } from "./source.js";
import type { ToolNames } from "./tool-names.js";
import { validate } from "./validate.js";
import { ofKnownVersion } from "./version.js";

function entryOf(document: Document, origin: string, written: unknown, otherwise: string): Entry<Graph> {
  const name = nameIn(written, otherwise);
  const fields = validate(document, graphSchema, written);
  if (!fields) return { name, document, origin, value: undefined };
  const { version: _, on, description = "", inputs = {}, ...rest } = fields;
  const { schedule: schedules = [], ...triggers } = on ?? {};
  validate(document, graphSchema.shape.name, name, { at: ["name"] });
  checkDefaults(document, ["inputs"], `The graph ${name}`, inputs);
  return {
    name,
    document,
    origin,
    value: {
      ...rest,
      name,
      description,
      inputs,
      schedules,
      ...(Object.keys(triggers).length > 0 && { triggers }),
    },
  };
}

export function readGraphs(files: string[], definitions: GraphDefinition[], documents: Documents) {
  const inCode = definitions.map((definition, index) => {
    const document = documents.open(`graphs[${index}]`);
    return entryOf(document, "code", ofKnownVersion(document, { ...definition }), "");
  });
  const inFiles = files.map((file) => {
    const document = documents.open(file);
    return entryOf(document, "graphs", readYaml(documents, document), parse(file).name);
  });
  return register("graph", [...inCode, ...inFiles]);
}

export function zoneFault(timeZone: string | undefined): string | undefined {
  try {
    if (timeZone) new Intl.DateTimeFormat("en", { timeZone });
    return undefined;
  } catch {
    const zones = Intl.supportedValuesOf("timeZone");
    const city = zones.find((zone) => zone.toLowerCase().endsWith(`/${timeZone?.toLowerCase()}`));
    const hint = suggest(city ?? timeZone ?? "", zones);
    return `There is no time zone "${timeZone}". ${hint.startsWith("Did") ? hint : "Write one such as Europe/Berlin."}`;
  }
}

export async function cronFault(cron: string): Promise<string | undefined> {
  const example = 'Write a cron such as "0 8 * * 1": minute, hour, day, month, weekday.';
  // croner would take a text with a colon as a date.
  if (cron.includes(":")) return example;
  const { Cron } = await import("croner");
  try {
    return new Cron(cron).nextRun() ? undefined : `The cron "${cron}" names a day that never comes.`;
  } catch (error) {
    return `The cron "${cron}" is wrong (${messageOf(error).replace("CronPattern: ", "")}). ${example}`;
  }
}

function inputsFault(graph: Graph, { inputs = {} }: Schedule): string | undefined {
  const owner = `The graph ${graph.name}`;
  try {
    const unknown = unknownInput(owner, graph.inputs, Object.keys(inputs));
    if (!unknown) resolveInputs(owner, graph.inputs, inputs);
    return unknown;
  } catch (error) {
    return `${messageOf(error)} A schedule gives its values under inputs.`;
  }
}

export function checkCalls(graphs: Map<string, Entry<Graph>>): void {
  const calledBy = (graph?: Graph) => stepsIn(graph?.steps).flatMap(({ step }) => step.graph ?? []);
  const cycle = findCycle(new Map([...graphs].map(([name, { value }]) => [name, calledBy(value)])));
  if (cycle)
    graphs
      .get(cycle[0] ?? "")
      ?.document.fault(["steps"], `These graphs call each other: ${cycle.join(" → ")}.`);
}

/** Without a director, the hierarchy has faults of its own, and the steps cannot be checked against it. */
export async function checkGraph(
  { document, value: graph }: Entry<Graph>,
  organisation: Pick<Organisation, "agents" | "skills" | "graphs">,
  director: string | undefined,
  tools: ToolNames,
): Promise<void> {
  if (!graph) return;
  for (const [index, schedule] of graph.schedules.entries()) {
    const faults = {
      cron: await cronFault(schedule.cron),
      timezone: zoneFault(schedule.timezone),
      inputs: inputsFault(graph, schedule),
    };
    for (const [key, fault] of Object.entries(faults))
      if (fault) document.fault(["on", "schedule", index, key], fault);
  }
  tools.checkRules(document, graph.permissions);
  for (const { step, path } of stepsIn(graph.steps)) {
    const required = typeof step.effects === "object" ? step.effects.required : [];
    tools.resolve(document, [...path, "effects", "required"], required, true);
  }
  const agent = director === undefined ? undefined : organisation.agents[director];
  if (!agent) return;
  const surroundings = {
    organisation: { ...organisation, director },
    agent,
    author: "person",
    inputs: Object.keys(graph.inputs),
  } as const;
  const inputs = Object.keys({ ...graph.inputs, ...graph.with });
  for (const { path, message } of checkPlan(graph, { ...surroundings, inputs }))
    document.fault(path, message);
  for (const key of ["with", "period"] as const) {
    for (const { message } of checkPlan({ steps: {}, output: graph[key] }, surroundings))
      document.fault([key], message);
  }
  if (graph.period !== undefined && !/^(?!.*\b(previous|run\.id)\b).*\$\{\{/s.test(graph.period))
    document.fault(
      ["period"],
      "Name the period by the run's date or its inputs, as in ${{ run.lastMonth }}.",
    );
}
