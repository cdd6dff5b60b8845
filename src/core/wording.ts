import { changesOf } from "./changes.js";
import { hashText, shorten } from "./json.js";
import { decidersOf } from "./people.js";
import type { Pending, Run } from "./run.js";
import { waitsIn } from "./waits-in.js";

const MOST_LISTED = 20;
const ARGS_CHARS = 300;
const NAME_CHARS = 64;

/** Returns `name` if every model accepts it as a tool's name, and otherwise a unique name that they do accept. */
export function callableName(name: string): string {
  const plain = name.replace(/[^\w-]/g, "_");
  return plain === name && name.length <= NAME_CHARS
    ? name
    : `${plain.slice(0, NAME_CHARS - 7)}_${hashText(name, 6)}`;
}

const callOf = ({ tool, args }: Pick<Pending, "tool" | "args">) =>
  `${tool} ${shorten(JSON.stringify(args ?? {}), ARGS_CHARS)}`;

/** How an item is decided: by whom, if it names them, and otherwise with this command. */
export const howToDecide = (item: Pending, command: string): string =>
  item.approvers ? `for ${decidersOf(item)}` : `cadre ${command}`;

function pendingLine(item: Pending): string {
  if (item.kind === "question") return `${item.question} (${howToDecide(item, `answer ${item.id} TEXT`)})`;
  if (item.kind === "unknown_outcome")
    return `Did ${callOf(item)} happen? (${howToDecide(item, `settle ${item.id}`)})`;
  const more = item.items ? `, and ${item.items.length - 1} more` : "";
  return `Approval of ${callOf(item)}${more} (${howToDecide(item, `approve ${item.id}`)})`;
}

function list(heading: string, lines: string[]): string[] {
  const rest = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return lines.length > 0 ? [[heading, ...lines.slice(0, MOST_LISTED), ...rest].join("\n- ")] : [];
}

/** An error's message without the reason that a person gave for a refusal, which was not written for the requester. */
export const withoutPrivateNote = (message: string): string =>
  message.replace(/(rejected the call to \S+|declined to answer): .*/s, "$1.");

function standing({ id, status, error, wakeAt, pending, waits, parked = [] }: Run): string {
  if (error) return `The run ${id} failed: ${withoutPrivateNote(error.message)}`;
  if (status === "cancelled") return `The run ${id} was cancelled.`;
  const until = wakeAt && pending.length === 0 ? ` until ${wakeAt}` : "";
  const why = parked.map(({ message }) => ` ${message}`).join("");
  return `The run ${id} has not finished: it is ${status}${until}.${why}${waits ? ` ${waitsIn(waits)}` : ""}`;
}

/** A run as another program's model or user reads it. A run that has not succeeded lists its writes. */
export function answerOf(run: Run): string {
  const unnamed = run.files.filter((file) => !run.text.includes(file));
  if (run.status === "succeeded") {
    const misleads = run.outcome === "not_needed" || run.effects.some(({ status }) => status === "unknown");
    return [run.text, ...list("Files:", unnamed), ...(misleads ? [changesOf(run)] : [])].join("\n\n");
  }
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

/** What goes beside an answer in a message's metadata, for the host's code. */
export function factsOf(run: Run) {
  const { id, status, outcome, reason, error, files, usage } = run;
  const ending = { ...(outcome && { outcome }), ...(reason && { reason }), ...(error && { error }) };
  return { runId: id, status, ...ending, changes: changesOf(run), files, usage };
}

/** A time for a reader whose zone is not known. */
export const utc = (time: string | number): string =>
  `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
