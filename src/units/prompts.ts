import { readFileSync } from "node:fs";
import { Liquid, type Template } from "liquidjs";
import { shorten } from "../core/json.js";
import type { Message } from "../core/model.js";
import { portablePath } from "../journal/files.js";
import type { Place } from "../journal/place.js";
import { type Brief, preview } from "./brief.js";

// Other delimiters, since the prompts show `${{ }}` to the model.
const liquid = new Liquid({
  outputDelimiterLeft: "<<",
  outputDelimiterRight: ">>",
  tagDelimiterLeft: "<%",
  tagDelimiterRight: "%>",
  trimTagRight: true,
  greedy: false,
  strictVariables: true,
  lenientIf: true,
  jsTruthy: true,
});

const templates = new Map<string, Template[]>();

/** Renders a file of `prompts/`. A variable that is missing is an error. */
export function render(name: "brief" | "employee" | "plan" | "results" | "review", values: object): string {
  const template =
    templates.get(name) ??
    liquid.parse(readFileSync(new URL(`../../src/units/prompts/${name}.md`, import.meta.url), "utf8"));
  templates.set(name, template);
  return (liquid.renderSync(template, values) as string).trim();
}

const MOST_LISTED = 20;

export function shownFiles({ run }: Place, files: readonly string[]): string {
  return files
    .slice(0, MOST_LISTED)
    .map((file) => portablePath(run.settings.dir, file))
    .join(", ");
}

function demand({ effects }: Brief): string {
  if (effects === "required") return "a tool that changes something";
  return typeof effects === "object" ? effects.required.join(" and ") : "";
}

/** The brief as a model reads it. An input of over `chars` characters is shown by its start. */
export function briefText(place: Place, brief: Brief, chars: number): string {
  const { run } = place;
  const request = run.job.request ?? "";
  const done = place.prior.slice(-MOST_LISTED).flatMap(({ effect }) => {
    const row = effect === undefined ? undefined : run.effects.get(effect);
    const doubt = row?.status === "unknown" ? " (outcome unknown)" : "";
    return row ? `${row.tool} ${shorten(JSON.stringify(row.args), 300)}${doubt}` : [];
  });
  return render("brief", {
    date: (run.constants.run as { date: string }).date,
    request: request === brief.task ? "" : request,
    recalled: brief.recalled ?? [],
    task: brief.task,
    inputs: Object.entries(brief.inputs).map(([name, value]) => ({
      name,
      text: preview(run.results.textOf(value), chars),
    })),
    files: shownFiles(place, brief.files),
    demand: demand(brief),
    readOnly: place.readOnly,
    schema: brief.outputSchema && JSON.stringify(brief.outputSchema),
    feedback: brief.feedback,
    done,
  });
}

/** Roughly, and on the safe side for both English and Chinese. */
export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);

export interface Exchange {
  request: string;
  answer: string;
}

/** The thread's latest requests and answers that fit a quarter of the context. Only the top agent sees them. */
export function history({ run, step }: Place, contextTokens: number): Message[] {
  const earlier = step === "" ? (run.records.get<{ history: Exchange[] }>("!opening")?.history ?? []) : [];
  const messages: Message[] = [];
  let room = contextTokens / 4;
  // At a character a token, the latest exchange always fits.
  const most = Math.floor(room / 2);
  for (const exchange of earlier.toReversed()) {
    const [request, answer] = [shorten(exchange.request, most), shorten(exchange.answer, most)];
    room -= tokensIn(request + answer);
    if (room < 0) break;
    messages.unshift({ role: "user", text: request }, { role: "assistant", text: answer, toolCalls: [] });
  }
  return messages;
}
