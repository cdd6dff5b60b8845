// The steps of a graph, or those that a run's leads planned, as boxes and arrows.

import type { Box, Diagram } from "../core/diagram.js";
import { asText, shorten } from "../core/json.js";
import { dependencies } from "../core/needs.js";
import { inOrder } from "../core/order.js";
import type { Graph } from "../core/organisation.js";
import { toolName } from "../core/permissions.js";
import { demandsWrite, kindOf, type Step, type Steps } from "../core/plan.js";
import type { Author } from "../core/references.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import { pathOf } from "../journal/scope.js";
import { bundledServers } from "../servers/catalog.js";
import type { Round } from "../units/lead/rounds.js";
import { conditionWords, excludeEachOther, loopWords, stepText } from "../units/step-words.js";
import { type Engine, rowOf } from "./engine.js";
import { copyOf } from "./open-run.js";

const TEXT_CHARS = 2000;

/** The rounds of each lead's last attempt, by its step's path. */
type Planned = Map<string, Round[]>;

/**
 * For each step, those that lead straight to it, with every step after all that it needs. An arrow is left out if a
 * longer way says the same, or if no run takes it: from a `fail` step, or from one branch to another.
 */
function arrowsOf(steps: Steps, author: Author): Map<string, string[]> {
  const needs = dependencies(steps, author);
  const above = new Map<string, Set<string>>();
  const arrows = new Map<string, string[]>();
  function visit(id: string): Set<string> {
    const known = above.get(id);
    if (known) return known;
    const all = new Set((needs.get(id) ?? []).flatMap((need) => [...visit(need), need]));
    above.set(id, all);
    // A wait of no length only notes the time.
    if (steps[id]?.wait === 0) return all;
    const covered = new Set<string>();
    const direct = [...arrows.keys()].reverse().filter((other) => {
      if (!all.has(other) || covered.has(other) || steps[other]?.fail !== undefined) return false;
      if (excludeEachOther(steps[id] as Step, steps[other] as Step)) return false;
      const reached = [other];
      for (const each of reached)
        for (const next of arrows.get(each) ?? [])
          if (!covered.has(next) && covered.add(next)) reached.push(next);
      return true;
    });
    arrows.set(id, direct.reverse());
    return all;
  }
  for (const id of needs.keys()) visit(id);
  return arrows;
}

function isBundledWrite(tool = ""): boolean {
  const [server = "", name = ""] = toolName(tool).split(".");
  return bundledServers[server]?.writes?.includes(name) ?? false;
}

function kindFor(step: Step): string {
  if (step.prompt !== undefined && step.description && step.outputSchema) return "check";
  return step.agent && (step.tool ?? step.skill) ? (step.tool ? "tool" : "skill") : kindOf(step);
}

function boxesOf(
  steps: Steps,
  author: Author,
  above: string,
  planned: Planned,
  segments: Round["segments"] = {},
): Box[] {
  const pathTo = (id: string) => (above && `${above}/`) + (segments[id] ?? id);
  return [...arrowsOf(steps, author)].map(([id, after]) => {
    const step = steps[id] as Step;
    const [, ...members] = step.agent?.split("/") ?? [];
    const inside = [pathTo(id), ...members].join("/");
    return {
      path: pathTo(id),
      name: id,
      named: author === "person",
      kind: kindFor(step),
      text: shorten(stepText(step), TEXT_CHARS),
      agent: members.at(-1) ?? step.agent,
      writes: demandsWrite(step.effects) || isBundledWrite(step.tool),
      condition: conditionWords(step),
      loop: loopWords(step),
      after: after.map(pathTo),
      inner: step.steps ? boxesOf(step.steps, author, inside, planned) : plannedBoxes(inside, planned),
    };
  });
}

/** Each round's new steps follow the ends of the rounds before it. */
function plannedBoxes(path: string, planned: Planned): Box[] {
  const boxes: Box[] = [];
  for (const { plan, segments } of planned.get(path) ?? []) {
    const drawn = new Set(boxes.map((box) => box.path));
    const ends = [...drawn].filter((each) => !boxes.some(({ after }) => after.includes(each)));
    for (const box of boxesOf(plan.steps, "model", path, planned, segments)) {
      const after = box.after.filter((each) => !drawn.has(each));
      if (!drawn.has(box.path)) boxes.push({ ...box, after: after.length > 0 ? after : ends });
    }
  }
  return boxes;
}

export const graphDiagram = ({ steps }: Pick<Graph, "steps">, planned: Planned = new Map()): Diagram => ({
  boxes: boxesOf(steps, "person", "", planned),
  next: "finish",
  remember: [],
});

export async function runDiagram(engine: Engine, id: string): Promise<Diagram> {
  const row = await rowOf(engine, id);
  const records = (await readRecords(engine.store, id))
    .all<Round>(keys.plan)
    .sort((a, b) => inOrder.compare(`${a.scope}/${a.name}`, `${b.scope}/${b.name}`));
  const planned: Planned = new Map();
  for (const { scope, name, value } of records)
    planned.set(pathOf(scope), [...(name === "1" ? [] : (planned.get(pathOf(scope)) ?? [])), value]);

  const { graphs, skills } = await copyOf(engine, row);
  const rounds = planned.get("") ?? [];
  const last = rounds.at(-1);
  const written = graphs[row.job.graph ?? ""] ?? skills[row.job.skill ?? ""]?.plan;
  if (!last) return graphDiagram(written ?? { steps: {} }, planned);
  const speaks = last.next === "ask" || last.next === "decline" || Object.keys(last.plan.steps).length === 0;
  return {
    boxes: plannedBoxes("", planned),
    next: last.next,
    ...(speaks && last.plan.output && { words: asText(last.plan.output) }),
    remember: rounds.flatMap(({ remember = [] }) => remember.map(({ text }) => text)),
  };
}
