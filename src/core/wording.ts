import { hashText, shorten } from "./json.js";
import type { Pending, Run } from "./run.js";

const MOST_LISTED = 20;
const ARGS_CHARS = 300;
const NAME_CHARS = 64;

/** `name` if every model accepts it as the name of a tool; otherwise one that they do, and that is its alone. */
export function callableName(name: string): string {
  const plain = name.replace(/[^\w-]/g, "_");
  return plain === name && name.length <= NAME_CHARS
    ? name
    : `${plain.slice(0, NAME_CHARS - 7)}_${hashText(name, 6)}`;
}

const callOf = ({ tool, args }: Pick<Pending, "tool" | "args">) =>
  `${tool} ${shorten(JSON.stringify(args ?? {}), ARGS_CHARS)}`;

function pendingLine(item: Pending): string {
  if (item.kind === "question") return `${item.question} (cadre answer ${item.id} TEXT)`;
  if (item.kind === "unknown_outcome") return `Did ${callOf(item)} happen? (cadre settle ${item.id})`;
  const more = item.items ? `, and ${item.items.length - 1} more` : "";
  return `Approval of ${callOf(item)}${more} (cadre approve ${item.id})`;
}

function list(heading: string, lines: string[]): string[] {
  const rest = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return lines.length > 0 ? [[heading, ...lines.slice(0, MOST_LISTED), ...rest].join("\n- ")] : [];
}

function standing({ id, status, error, wakeAt, pending }: Run): string {
  if (error) return `The run ${id} failed: ${error.message}`;
  if (status === "cancelled") return `The run ${id} was cancelled.`;
  const until = wakeAt && pending.length === 0 ? ` until ${wakeAt}` : "";
  return `The run ${id} has not finished: it is ${status}${until}.`;
}

/** A run as another program's model or user reads it. One that fell short says what it has already changed. */
export function answerOf(run: Run): string {
  const unnamed = run.files.filter((file) => !run.text.includes(file));
  if (run.status === "succeeded") return [run.text, ...list("Files:", unnamed)].join("\n\n");
  const made = run.effects.flatMap((effect) =>
    effect.status === "failed" ? [] : callOf(effect) + (effect.status === "done" ? "" : " (outcome unknown)"),
  );
  return [
    standing(run),
    ...list("It waits for a person:", run.pending.map(pendingLine)),
    ...list("Calls already made, which a new run would repeat:", made),
    ...list("Files:", run.files),
  ].join("\n\n");
}
