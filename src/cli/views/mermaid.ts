import { dependencies } from "../../core/needs.js";
import type { Organisation } from "../../core/organisation.js";
import { kindOf, type Step, type Steps, unfold } from "../../core/plan.js";
import type { RunTree, TreeNode } from "../../core/tree.js";
import { indent, oneLine } from "./words.js";

// Mermaid takes a line that holds "direction TB" for a statement, even between quotes.
const SPECIAL = /[^\p{L}\p{M}\p{N} .,/()?-]|(?<=direction) /giu;

const escaped = (text: string) =>
  oneLine(text, 60).replace(SPECIAL, (character) => `#${character.codePointAt(0)};`);

const label = (lines: (string | undefined)[], between = "<br>") =>
  `"${lines
    .map((line) => escaped(line ?? ""))
    .filter(Boolean)
    .join(between)}"`;

const chart = (lines: string[]) => `flowchart TD\n${indent(lines.join("\n"))}`;

export function organisationChart({ agents }: Organisation): string {
  const ids = new Map(Object.keys(agents).map((name, index) => [name, `a${index}`]));
  const all = Object.values(agents);
  const nodes = all.map(({ name, team, skills }) =>
    team.length > 0 ? `${ids.get(name)}[${label([name])}]` : `${ids.get(name)}(${label([name, ...skills])})`,
  );
  const edges = all.flatMap(({ name, team }) =>
    team.map((member) => `${ids.get(name)} --> ${ids.get(member)}`),
  );
  return chart([...nodes, ...edges]);
}

/** The steps of all the plans that a lead made. */
export const plannedBy = (node: TreeNode | undefined): Steps =>
  Object.assign({}, ...(node?.plans ?? []).map(({ steps }) => steps));

function workOf(step: Step, node: TreeNode | undefined): (string | undefined)[] {
  const calls = node?.children.filter(({ kind }) => kind === "tool call").map((call) => call.label) ?? [];
  const named = step.tool ?? (step.graph && `graph ${step.graph}`) ?? (step.skill && `skill ${step.skill}`);
  return named ? [named] : [step.task ?? step.ask ?? kindOf(step), ...new Set(calls)];
}

/** Steps, with an arrow to each from those that it needs. A run's `tree` adds its leads' plans and its statuses. */
export function planChart(top: Steps, tree?: RunTree): string {
  let drawn = 0;

  function list(steps: Steps, path: string, author: "person" | "model"): string[] {
    const ids = new Map(Object.keys(steps).map((name) => [name, `s${drawn++}`]));
    const boxes = Object.entries(steps).flatMap(([name, written]) => {
      const step = unfold(written);
      const node = tree?.nodes.get(path + name);
      const title = step.agent && step.agent !== name ? `${name} (${step.agent})` : name;
      const remarks = [
        step.forEach === undefined ? "" : "for each",
        step.if === undefined ? "" : "conditional",
        node?.status,
      ];
      const inner = step.steps ?? plannedBy(node);
      if (Object.keys(inner).length === 0)
        return `${ids.get(name)}[${label([title, ...workOf(step, node), ...remarks])}]`;
      const inside = list(inner, `${path}${name}/`, step.steps ? author : "model");
      return [
        `subgraph ${ids.get(name)}[${label([title, ...remarks], ", ")}]`,
        indent(inside.join("\n")),
        "end",
      ];
    });
    const arrows = [...dependencies(steps, author)].flatMap(([name, needs]) =>
      needs.map((need) => `${ids.get(need)} --> ${ids.get(name)}`),
    );
    return [...boxes, ...arrows];
  }

  return chart(list(top, "", tree?.root?.plans.length ? "model" : "person"));
}
