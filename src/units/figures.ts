import { withoutReferences } from "../core/references.js";
import { flag, type Place } from "../journal/place.js";

const FIGURE = /\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?/g;
const LIST_MARK = /^\s*\d+[.)]\s/gm;
const MOST_FLAGGED = 10;

const amountOf = (figure: string) => Number(figure.replaceAll(",", ""));

/** The figures of two digits or more in `text` that stand in no source, as they are or rounded. */
export function unsourcedFigures(text: string, sources: readonly string[]): string[] {
  const typed = withoutReferences(text).replace(LIST_MARK, "").match(FIGURE) ?? [];
  const open = new Map(
    typed.filter((figure) => figure.length > 1).map((figure) => [amountOf(figure), figure]),
  );
  for (const source of sources) {
    if (open.size === 0) break;
    for (const [figure] of source.matchAll(FIGURE)) {
      const value = amountOf(figure);
      for (const digits of [0, 1, 2]) open.delete(Number(value.toFixed(digits)));
      open.delete(value);
      // In CSV and JSON, 12,345 may be two figures.
      for (const part of figure.split(",")) open.delete(Number(part));
    }
  }
  return [...open.values()];
}

const guessKey = (figure: string) => `!guess:${amountOf(figure)}`;

/** Notes the figures that a lead made up in its tasks, so that a task does not pass for their source. */
export function noteGuesses({ run }: Place, tasks: string, sources: readonly string[]): void {
  for (const figure of unsourcedFigures(tasks, sources)) run.records.put(guessKey(figure), {});
}

/** `task` is the writer's own, as it stands among the sources. */
export function flagFigures(place: Place, text: string, sources: readonly string[], task = ""): void {
  const sure = task.replace(FIGURE, (figure) => (place.run.records.get(guessKey(figure)) ? "" : figure));
  const read = sure === task ? sources : sources.map((source) => source.replace(task, () => sure));
  const figures = unsourcedFigures(text, read).slice(0, MOST_FLAGGED);
  if (figures.length === 0) return;
  flag(
    place,
    `${place.agent.name} wrote ${figures.join("; ")}, which no result or input that it read holds. Check it.`,
  );
}
