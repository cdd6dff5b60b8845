// Has a model rewrite a run as steps that need no planning, and keeps them only if code can prove them.

import { parse, stringify } from "yaml";
import { z } from "zod";
import { issuesIn } from "../../core/calls.js";
import { isCadreError } from "../../core/errors.js";
import { asText, shorten } from "../../core/json.js";
import type { Graph, Organisation } from "../../core/organisation.js";
import { calendarOf } from "../../core/periods.js";
import { stepsSchema } from "../../core/plan.js";
import type { Company } from "../../runs/company.js";
import type { Evidence } from "../evidence.js";
import { inputsSchema, inquire } from "../inquiry.js";
import { prove } from "../proof.js";
import type { Recording } from "../recording.js";
import { replay } from "../replay.js";
import { pathTo, rewordedPlan } from "../steps.js";
import { withSqlQuoting } from "../wording.js";
import { COMPILE_PROMPT } from "./compile-prompt.js";
import { type Draft, defaultsOf } from "./draft.js";
import { fileOf } from "./file.js";

/** Of many calls to one tool in a row, the model is shown this many. */
const MOST_ALIKE = 5;
const MOST_FAULTS = 6;

const proposalSchema = z.object({
  inputs: inputsSchema(z.union([z.string(), z.number()])),
  steps: z.record(z.string(), z.unknown()),
  output: z.string().default(""),
});

function recordText(
  { row, clock, calls, answers }: Recording,
  draft: Graph,
  organisation: Organisation,
  room: number,
) {
  const made = calls.filter(({ result }) => result);
  const isMoreOfTheSame = (tool: string, at: number) =>
    at >= MOST_ALIKE && made.slice(at - MOST_ALIKE, at).every((call) => call.tool === tool);
  const shown = made.filter(({ tool }, at) => !isMoreOfTheSame(tool, at));
  const cut = (text: string) =>
    shorten(text, Math.max(200, Math.min(3000, Math.floor(room / (3 * shown.length + 2)))));
  const lines = shown.map(({ agent, tool, args, result, writes }) => {
    const [output, text] = [JSON.stringify(result?.output), result?.text ?? ""];
    const asRead =
      writes || text === asText(result?.output) ? "" : `\nIts text: ${cut(JSON.stringify(text))}`;
    return `${pathTo(organisation, agent)} called ${tool} ${cut(asText(args))}\nIts output: ${cut(output)}${asRead}`;
  });
  const calendar = Object.entries({ date: clock.date, ...calendarOf(clock.date) }).map((entry) =>
    entry.join("="),
  );
  const { inputs, with: given, steps, output } = draft;
  const hidden = made.length - shown.length;
  return [
    `The request: ${row.job.request ?? draft.description}`,
    `The fields of run, on that ${clock.weekday}: ${calendar.join(" ")}`,
    `The plan, in which each task still needs a model:\n${stringify({ inputs, with: given, steps, output }, { lineWidth: 0, aliasDuplicateObjects: false })}`,
    ...lines,
    ...(hidden > 0 ? [`${hidden} more calls like these are not shown.`] : []),
    ...answers.map((answer) => `A person answered: ${cut(asText(answer))}`),
  ].join("\n\n");
}

/** The draft with its tasks made into steps, or the draft as it is with a warning of why they could not be. */
export async function compiled(
  company: Company,
  recording: Recording,
  evidence: Evidence,
  name: string,
  draft: Draft,
): Promise<Draft> {
  const { setup, source } = company;
  const { organisation } = setup;
  const before: Graph = { ...draft.graph, name, schedules: [] };
  const ofTheRun = Object.entries(before.inputs).filter(([input]) =>
    Object.hasOwn(recording.row.job.inputs ?? {}, input),
  );

  async function use({ inputs, steps, output }: z.infer<typeof proposalSchema>): Promise<Draft | string> {
    const parsed = stepsSchema.safeParse(steps);
    if (!parsed.success) return issuesIn(parsed.error);
    const plan = rewordedPlan({ steps: parsed.data, output: output || undefined }, withSqlQuoting);
    const added = inputs.filter((input) => !ofTheRun.some(([taken]) => taken === input.name));
    const declared = added.map(({ name, description, value }) => [
      name,
      { type: typeof value, description, default: value },
    ]);
    const graph = {
      ...before,
      ...plan,
      with: undefined,
      inputs: Object.fromEntries([...ofTheRun, ...declared]),
    };
    const asked = evidence.request.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
    const faults = added
      .filter(({ value }) => !asked.includes(String(value).toLowerCase()))
      .map(({ name }) => `the value of the input ${name} is not in the request`);
    const definition = { ...parse(fileOf(graph, "", [])), name };
    const graphs = [...(source.graphs ?? []).filter((other) => other.name !== name), definition];
    const drafted = { ...source, graphs, env: setup.settings.env };
    const candidate = {
      plan,
      inputs: defaultsOf(graph.inputs),
      replay: () => replay(setup, drafted, recording, { graph: name }),
    };
    const proof = await prove(candidate, evidence, organisation);
    if (Array.isArray(proof)) faults.push(...proof);
    if (faults.length > 0)
      return [...new Set(faults)]
        .slice(0, MOST_FAULTS)
        .map((fault) => `\n- ${fault}`)
        .join("");
    // The warnings about the plans that were frozen no longer apply.
    return { graph, thinking: draft.thinking, warnings: [] };
  }

  const record = (room: number) => recordText(recording, before, organisation, room);
  try {
    const { row } = recording;
    return await inquire(
      setup,
      { agent: row.agent, row },
      { system: COMPILE_PROMPT, record, schema: proposalSchema, use },
    );
  } catch (error) {
    if (!isCadreError(error) || error.code !== "invalid_reply") throw error;
    return {
      ...draft,
      warnings: [`No steps could be proven, so the tasks stay in words. ${error.message}`, ...draft.warnings],
    };
  }
}
