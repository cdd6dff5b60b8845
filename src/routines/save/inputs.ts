import { wrongCall } from "../../core/calls.js";
import { datesIn } from "../../core/dates.js";
import { asText, type Json, type JsonObject, mapStrings, mentions } from "../../core/json.js";
import type { Organisation } from "../../core/organisation.js";
import type { Steps } from "../../core/plan.js";
import { fixedWordsOf, isLeftIn } from "../doubts.js";
import type { RecordedCall } from "../recording.js";
import { rewordedPlan, stepsIn } from "../steps.js";
import { isSql, withSqlQuoting, withValues } from "../wording.js";
import type { Draft } from "./draft.js";
import type { Past } from "./freeze.js";

type Unnamed = Draft["graph"];

const NAME = /^[a-z][a-z\d_]{0,40}$/i;
const COMPARED = /(\w+)\)?\s*(?:=|like)\s*'%?([^'%]+)%?'/gi;
/** A name, an id or an address. A plain word is more often a setting than the subject of a request. */
const PARTICULAR = /^(?=.*[^a-z\s\d.,])[^\n{}]{2,80}$/;

/** The values that a call was about, each with the argument or the column that took it. Of a write, only the addresses. */
function* subjectsOf({ args, writes }: RecordedCall): Generator<[name: string, value: string]> {
  for (const [name, given] of typeof args === "object" ? Object.entries(args) : []) {
    const value = Array.isArray(given) && given.length === 1 ? given[0] : given;
    if (typeof value !== "string") continue;
    if (isSql(value)) for (const [, column = "", text = ""] of value.matchAll(COMPARED)) yield [column, text];
    else if (!writes || /^(\S+@|#)\S+$/.test(value)) yield [name, value];
  }
}

/** A graph's inputs reach every step, where one of the same name would take the place of another value. */
function isTaken(name: string, value: string, steps: Steps, { skills }: Organisation): boolean {
  return [...stepsIn(steps)].some(([, { tool, skill, with: given = {} }]) =>
    Object.hasOwn(given, name)
      ? tool === undefined && skill === undefined && given[name] !== value
      : Object.hasOwn(skills[skill ?? ""]?.inputs ?? {}, name),
  );
}

/** The graph with a reference to an input in place of its value. Undefined if the value would still stand somewhere. */
function referringTo(graph: Unnamed, name: string, value: string): Unnamed | undefined {
  const change = (text: string) => {
    const changed = withValues(text, new Map([[value, `inputs.${name}`]]));
    return changed === text ? text : withSqlQuoting(changed);
  };
  const plan = rewordedPlan(graph, change);
  const given = graph.with && (mapStrings(graph.with, change) as JsonObject);
  return isLeftIn(fixedWordsOf(plan) + asText(given).toLowerCase(), value)
    ? undefined
    : { ...graph, ...plan, with: given };
}

/** A planner may have typed the value of one of the run's own inputs, or passed it over. */
function withOwnInputs(draft: Unnamed, { warnings }: Past): Unnamed {
  let graph = draft;
  for (const [name, { default: value = null }] of Object.entries(draft.inputs)) {
    const referring = typeof value === "string" && PARTICULAR.test(value) && referringTo(graph, name, value);
    graph = referring || graph;
    // A task or a skill is given every input, whether it refers to it or not.
    const isHandedOn = [...stepsIn(graph.steps)].some(([, { task, skill }]) => (task ?? skill) !== undefined);
    if (!isHandedOn && !mentions(JSON.stringify([graph.steps, graph.output]), `inputs.${name}`)) {
      warnings.push(
        `No step reads the input ${name}, so the graph does not offer it. What was made of it is fixed.`,
      );
      graph = {
        ...graph,
        inputs: Object.fromEntries(Object.entries(graph.inputs).filter(([other]) => other !== name)),
      };
    } else if (isLeftIn(fixedWordsOf(graph), value)) {
      warnings.push(
        `The value of the input ${name} is also written out in a step, where another value will not change it.`,
      );
    }
  }
  return graph;
}

/**
 * Makes an input of each value that went from the request into a call. One is offered only if it then stands for the
 * value everywhere, so that no input changes just a part of the work.
 */
export function withNamedInputs(draft: Unnamed, past: Past): Unnamed {
  const { calls, request, clock, organisation } = past;
  let graph = withOwnInputs(draft, past);
  const subjects = calls.filter(({ result }) => result).flatMap((call) => [...subjectsOf(call)]);
  for (const [wanted, value] of subjects) {
    const isTheirs =
      PARTICULAR.test(value) && mentions(request, value) && datesIn(value, clock.date).length === 0;
    if (!isTheirs || !NAME.test(wanted) || !isLeftIn(fixedWordsOf(graph), value)) continue;
    const isFree = (name: string) =>
      !Object.hasOwn(graph.inputs, name) && !isTaken(name, value, graph.steps, organisation);
    let name = wanted;
    for (let count = 2; !isFree(name); count++) name = `${wanted}${count}`;
    const referring = referringTo(graph, name, value);
    if (referring)
      graph = { ...referring, inputs: { ...graph.inputs, [name]: { type: "string", default: value } } };
  }
  return graph;
}

function renamed(graph: Unnamed, from: string, to: string): Unnamed {
  const reference = new RegExp(`\\binputs\\.${from}(?![\\p{L}\\p{N}_-])`, "gu");
  const { inputs, ...rest } = JSON.parse(JSON.stringify(graph)) as Unnamed;
  return {
    ...(mapStrings(rest as unknown as Json, (text) =>
      text.replace(reference, `inputs.${to}`),
    ) as unknown as Unnamed),
    inputs: Object.fromEntries(
      Object.entries(inputs).map(([name, input]) => [name === from ? to : name, input]),
    ),
  };
}

/** Gives each value the name that a person chose: its input is renamed, or it becomes one wherever it stands. */
export function withChosenInputs(
  draft: Unnamed,
  chosen: Record<string, string>,
  organisation: Organisation,
): Unnamed {
  let graph = draft;
  for (const [name, value] of Object.entries(chosen)) {
    if (graph.inputs[name]?.default === value) continue;
    if (!NAME.test(name))
      throw wrongCall(`"${name}" cannot name an input. Begin with a letter, and use a to z, digits and _.`);
    if (
      Object.hasOwn({ ...graph.inputs, ...graph.with }, name) ||
      isTaken(name, value, graph.steps, organisation)
    )
      throw wrongCall(`The name ${name} stands for another value already. Choose another.`);
    const old = Object.keys(graph.inputs).find((each) => graph.inputs[each]?.default === value);
    if (old !== undefined && isTaken(old, value, graph.steps, organisation))
      throw wrongCall(`A step takes the input ${old} by that name, so it cannot be renamed.`);
    const referring =
      old === undefined ? value.trim() && referringTo(graph, name, value) : renamed(graph, old, name);
    if (!referring)
      throw wrongCall(
        `"${value}" also stands where an input cannot replace it, so only a part of the work would change.`,
      );
    if (
      old === undefined &&
      !mentions(JSON.stringify([referring.steps, referring.output, referring.with]), `inputs.${name}`)
    )
      throw wrongCall(`No step holds "${value}". Write the value exactly as the run used it.`);
    graph = {
      ...referring,
      inputs: { ...referring.inputs, [name]: referring.inputs[name] ?? { type: "string", default: value } },
    };
  }
  return graph;
}
