import { spelt } from "../../core/invisible.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { decidersOf } from "../../core/people.js";
import type { Pending } from "../../core/run.js";
import type { Cli } from "../action.js";
import { toJson } from "../output.js";
import { table } from "./columns.js";
import { count, indent, paragraphs, time } from "./words.js";

const inCell = (value: Json | undefined) => {
  if (value === undefined) return "";
  return typeof value === "string" && !/[\t\n]|^\s|\s$|^$/.test(value) ? spelt(value) : toJson(value);
};

/** Arguments in full, since a person is about to answer for them. A bar marks the lines of a long text. */
export function argumentLines(args: JsonObject): string[] {
  return Object.entries(args).map(([name, value]) =>
    typeof value === "string" && value.includes("\n")
      ? `${inCell(name)}:\n${spelt(value).replace(/^/gm, "  | ")}`
      : `${inCell(name)}: ${inCell(value)}`,
  );
}

/** What all the calls share is said once; the rest is a table with a row for each. */
function batchLines(items: NonNullable<Pending["items"]>, width: number): string[] {
  const first = items[0]?.args ?? {};
  const names = [...new Set(items.flatMap(({ args }) => Object.keys(args)))];
  const varying = names.filter((name) =>
    items.some(({ args }) => JSON.stringify(args[name]) !== JSON.stringify(first[name])),
  );
  const lengthOf = (name: string) => inCell(first[name]).length;
  varying.sort((a, b) => lengthOf(a) - lengthOf(b));
  const shared = Object.fromEntries(Object.entries(first).filter(([name]) => !varying.includes(name)));
  const rows = [
    ["row", ...varying.map(inCell)],
    ...items.map(({ args }, index) => [String(index + 1), ...varying.map((name) => inCell(args[name]))]),
  ];
  const lines = table(rows, width);
  const cut = table(rows).some((line, index) => line !== lines[index]);
  if (!cut) return [...argumentLines(shared), ...lines];
  const own = Object.fromEntries(Object.entries(first).filter(([name]) => varying.includes(name)));
  return [
    ...argumentLines(shared),
    ...lines,
    "Rows are cut to fit; `show` prints them whole to a pipe. Row 1 in full:",
    indent(argumentLines(own).join("\n")),
  ];
}

const MOST_FILES = 10;

/** An approval is for each file as it is now, so the copy is what a person should open. */
function fileLines(item: Pending): string[] {
  const lines = (item.items ?? [item]).flatMap(({ files = [] }) =>
    files.map(
      ({ path, bytes, copy }) =>
        `File ${spelt(path)}, ${count(bytes, "byte")}${copy ? `: ${spelt(copy)}` : ""}`,
    ),
  );
  const distinct = [...new Set(lines)];
  const rest = distinct.length - MOST_FILES;
  return [
    ...distinct.slice(0, MOST_FILES),
    ...(rest > 0 ? [`And ${rest} more, which \`show --json\` lists.`] : []),
  ];
}

export function fieldsOf({ schema }: Pending): [name: string, field: JsonObject][] {
  const fields = isObject(schema?.properties) ? Object.entries(schema.properties) : [];
  return fields.map(([name, field]) => [name, isObject(field) ? field : {}]);
}

export const isRequired = ({ schema }: Pending, name: string): boolean =>
  Array.isArray(schema?.required) && schema.required.includes(name);

function questionLines(item: Pending): string[] {
  const fields = fieldsOf(item).map(([name, field]) => {
    const kind = Array.isArray(field.enum) ? field.enum.join(" | ") : field.type;
    const about = field.description ?? field.title;
    return `- ${name} (${kind}${isRequired(item, name) ? "" : ", optional"})${about ? `: ${about}` : ""}`;
  });
  return [
    item.question ?? "",
    ...(item.choices ?? []).map((choice) => `- ${choice}`),
    ...fields,
    ...(item.dueAt ? [`Answer by ${time(item.dueAt)}.`] : []),
  ];
}

function headingOf({ kind, agent, tool, items, step }: Pending): string {
  const where = step ? ` (step ${step})` : "";
  if (kind === "question") return `${tool ?? agent} asks${where}:`;
  if (kind === "unknown_outcome") return `${agent} called ${tool}${where}, and the outcome is unknown:`;
  return `${agent} wants to ${items ? `make ${count(items.length, "call")} to` : "call"} ${tool}${where}:`;
}

/** Who asks for what, and why. */
export function describePending(item: Pending, width: number): string {
  const given = item.items ? batchLines(item.items, width - 2) : argumentLines(item.args ?? {});
  const lines = [...(item.kind === "question" ? questionLines(item) : given), ...fileLines(item)];
  const deciders =
    item.approvers && `Only ${decidersOf(item)} can decide this, by their link or with --token.`;
  const deadline = item.kind === "approval" && item.dueAt && `Decide by ${time(item.dueAt)}.`;
  return [headingOf(item), indent(lines.join("\n")), item.reason, deciders, deadline]
    .filter(Boolean)
    .join("\n");
}

function commandsFor(cli: Cli, item: Pending): string[][] {
  const { id, kind, items, choices } = item;
  if (kind === "unknown_outcome") {
    return [
      [cli.command("settle", id, "--done"), "# it happened"],
      [cli.command("settle", id, "--retry"), "# it did not: send it again"],
      [cli.command("settle", id, "--failed"), "# it did not: give up"],
    ];
  }
  const reject = [cli.command("reject", id)];
  if (kind === "approval") {
    const except = items ? [[cli.command("approve", id, "--except", "1,2"), "# all but these rows"]] : [];
    return [[cli.command("approve", id)], ...except, reject, [cli.command("revise", id, "what to change")]];
  }
  const fields = fieldsOf(item).map(([name]) => [name, "…"]);
  const example = fields.length > 0 ? JSON.stringify(Object.fromEntries(fields)) : "your answer";
  return [[cli.command("answer", id, choices?.[0] ?? example)], reject];
}

/** Each item, with the commands that decide it. */
export function pendingView(cli: Cli, items: Pending[], width: number): string {
  const view = (item: Pending) =>
    `${describePending(item, width)}\n${indent(table(commandsFor(cli, item)).join("\n"))}`;
  return paragraphs(...items.map(view));
}
