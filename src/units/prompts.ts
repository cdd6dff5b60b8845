import { readFileSync } from "node:fs";
import { Liquid, type Template } from "liquidjs";
import { type Clock, clockLater } from "../core/clock.js";
import { type Json, type JsonObject, shorten } from "../core/json.js";
import type { Message } from "../core/model.js";
import { isLead } from "../core/organisation.js";
import { demandsWrite } from "../core/plan.js";
import { alreadyDone } from "../effects/ledger.js";
import type { ActiveRun, ContextWith } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import { portablePath } from "../journal/versions.js";
import { packageFile } from "../servers/package.js";
import type { Brief, UnitContext } from "./brief.js";
import { adviceOn, glimpse, shapeOf } from "./preview.js";
import { standInsOf } from "./stand-ins.js";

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
export function render(
  name: "brief" | "condition" | "employee" | "lead" | "plan" | "redraft" | "results" | "review",
  values: object,
): string {
  const template =
    templates.get(name) ?? liquid.parse(readFileSync(packageFile(`src/units/prompts/${name}.md`), "utf8"));
  templates.set(name, template);
  // Liquid makes an error, with its stack, for each undefined value that a condition reads.
  const given = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value ?? null]));
  return (liquid.renderSync(template, given) as string).trim();
}

const MOST_LISTED = 20;

export function shownFiles({ run }: ContextWith<"settings">, files: readonly string[]): string {
  return files
    .slice(0, MOST_LISTED)
    .map((file) => portablePath(run.settings.dir, file))
    .join(", ");
}

/** What an agent is always told: its own instructions, the whole organisation's, and those of the managers passed over. */
export function instructionsFor(
  { run, agent, managers = [] }: UnitContext,
  own = agent.instructions || agent.description,
): string {
  const fromAbove = managers.flatMap(({ agent: { name, instructions }, recalled }) => {
    const words = [instructions, ...recalled].filter(Boolean).join("\n");
    return words
      ? `Your manager, ${name}, works to these instructions. Follow what bears on your task:\n${words}`
      : [];
  });
  return [own, run.organisation.instructions, ...fromAbove].filter(Boolean).join("\n\n");
}

function demand({ effects }: Brief): string {
  if (effects === "required") return "a tool that changes something";
  return typeof effects === "object" ? effects.required.join(" and ") : "";
}

/** A table longer than this is shown only by its start and shape to an agent that is there to send or save it. */
const CARRIED_TABLE_CHARS = 1500;
const CARRIED_PREVIEW_CHARS = 300;

/** How much a model is shown of an input, where it has room for `chars` characters. */
export function roomFor(
  { results }: Pick<ActiveRun, "results">,
  brief: Brief,
  value: Json,
  chars: number,
): number {
  const carried =
    demandsWrite(brief.effects) &&
    results.textOf(value).length > CARRIED_TABLE_CHARS &&
    shapeOf(value, results);
  return carried ? Math.min(chars, CARRIED_PREVIEW_CHARS) : chars;
}

/** What a brief says of its rows. A loop is given a row of stand-ins and, if it is there to write, not the real ones. */
function rowsFor({ run, agent }: UnitContext, brief: Brief) {
  const { rows: input, inputs } = brief;
  const shape = input === undefined ? undefined : shapeOf(inputs[input] ?? null, run.results);
  if (!shape) return undefined;
  const loops = agent.mode === "loop" && !isLead(agent) && !agent.graph;
  const row = loops ? standInsOf(brief, run.results).map(({ column, shown }) => [column, shown]) : [];
  return {
    input,
    count: shape.count,
    row: loops && JSON.stringify(Object.fromEntries(row)),
    hidden: loops && demandsWrite(brief.effects),
  };
}

/** The time that a model is told: that of the run's start, or of the end of a wait that came before. */
function clockFor({ run }: ContextWith<"constants">, { now }: Pick<Brief, "now">): Clock {
  const clock = run.constants.run as Clock;
  return now ? clockLater(clock, now) : clock;
}

const LAST_ANSWER = "(your last answer)";

/** The brief as a model reads it. An input of over `chars` characters is shown in part. */
export function briefText(ctx: UnitContext, brief: Brief, chars: number): string {
  const { run } = ctx;
  const request = run.job.request ?? "";
  // The top agent has just read its last answer in the conversation.
  const lastAnswer = ctx.step === "" && run.records.get(keys.opening())?.history.at(-1)?.answer;
  const shown = (value: Json) =>
    lastAnswer && lastAnswer.length > LAST_ANSWER.length && run.results.textOf(value) === lastAnswer
      ? LAST_ANSWER
      : glimpse(value, roomFor(run, brief, value, chars), run.results.forModel);
  const rows = rowsFor(ctx, brief);
  const inputs = Object.entries(brief.inputs).filter(([name]) => !(rows?.hidden && name === rows.input));
  return render("brief", {
    run: clockFor(ctx, brief),
    request: request === brief.task ? "" : request,
    recalled: brief.recalled ?? [],
    others: brief.others ?? [],
    task: brief.task,
    inputs: inputs.map(([name, value]) => ({
      name,
      text:
        shown(value) +
        (name === brief.rows || isLead(ctx.agent) ? "" : adviceOn(value, `inputs.${name}`, run.results)),
    })),
    files: shownFiles(ctx, brief.files),
    rows,
    demand: demand(brief),
    readOnly: ctx.readOnly !== false,
    table: wantsRows(brief.outputSchema),
    schema: brief.outputSchema && JSON.stringify(brief.outputSchema),
    feedback: brief.feedback,
    done: [...new Set([...(brief.done ?? []), ...alreadyDone(ctx)])].slice(-MOST_LISTED),
  });
}

/** An output that must be a list, and no more than that, is met by any table. */
export const wantsRows = (schema?: JsonObject): boolean =>
  schema?.type === "array" && Object.keys(schema).length === 1;

/** Roughly, and on the safe side for both English and Chinese. */
export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);

/** The thread's latest requests and answers that fit a quarter of the context. Only the top agent sees them. */
export function history({ run, step }: ContextWith<"records">, contextTokens: number): Message[] {
  const earlier = step === "" ? (run.records.get(keys.opening())?.history ?? []) : [];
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
