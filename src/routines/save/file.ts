import { Document, isScalar, isSeq, visit } from "yaml";
import { isObject } from "../../core/json.js";
import type { Graph } from "../../core/organisation.js";
import type { Step, Steps } from "../../core/plan.js";

/** Who, after what, and then the work. */
const FIRST_KEYS = [
  "description",
  "agent",
  "needs",
  "if",
  "forEach",
  "effects",
  "skill",
  "tool",
  "task",
  "prompt",
  "with",
];
const OMITTED_WHEN_EMPTY = new Set(["description", "needs", "with", "on", "inputs", "limits"]);
const SHORT_LIST_CHARS = 60;

function withoutEmpty(fields: object): object {
  const isEmpty = (value: unknown) =>
    value === "" || ((isObject(value) || Array.isArray(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(
    Object.entries(fields).filter(
      ([key, value]) => value !== undefined && !(OMITTED_WHEN_EMPTY.has(key) && isEmpty(value)),
    ),
  );
}

function tidy(steps: Steps): object {
  const inOrder = ({ steps: inner, output, ...step }: Step) =>
    withoutEmpty({
      ...Object.fromEntries(FIRST_KEYS.map((key) => [key, undefined])),
      ...step,
      steps: inner && tidy(inner),
      output,
    });
  return Object.fromEntries(Object.entries(steps).map(([id, step]) => [id, inOrder(step)]));
}

const SAVED_FROM = " Saved from the run";

export const isSavedFile = (text: string): boolean => text.startsWith(`#${SAVED_FROM}`);

/** The graph's file. `asking` are tools to offer a rule for, as a comment: saving grants nothing. */
export function fileOf(graph: Graph, runId: string, asking: string[]): string {
  const { name: _name, description, schedules, triggers, inputs, steps, output, ...settings } = graph;
  const on = { ...(schedules.length > 0 && { schedule: schedules }), ...triggers };
  const fields = { description, on, inputs, ...settings, steps: tidy(steps), output };
  const document = new Document(withoutEmpty(fields), { aliasDuplicateObjects: false });
  document.commentBefore = `${SAVED_FROM} ${runId}.`;
  visit(document, {
    Scalar(_key, node) {
      // A block does not keep the spaces of blank lines at its start.
      if (typeof node.value === "string" && /^\s/.test(node.value)) node.type = "QUOTE_DOUBLE";
    },
    Pair(_key, { key, value }, path) {
      if (!isScalar(key)) return;
      const isShort = isSeq(value) && value.items.every(isScalar) && String(value).length < SHORT_LIST_CHARS;
      if (isShort) value.flow = true;
      if (key.value === "cron" && isScalar(value) && typeof value.value === "string")
        value.type = "QUOTE_DOUBLE";
      if (key.value !== "steps" || path.length > 2) return;
      key.spaceBefore = true;
      if (asking.length > 0 && !graph.permissions)
        key.commentBefore = ` Without this rule, each run waits for approval:\n permissions: { allow: [${asking.join(", ")}] }`;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
