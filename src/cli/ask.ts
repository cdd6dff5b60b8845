import { isCancel, select, text } from "@clack/prompts";
import { messageOf } from "../core/errors.js";
import { asText, type Json, type JsonObject } from "../core/json.js";
import type { Decision, Pending } from "../core/run.js";
import { jsonObject, rowNumbers } from "./flags.js";
import { note, toJson, widthOf } from "./output.js";
import { describePending, fieldsOf, isRequired } from "./views/pending.js";
import { oneLine } from "./views/words.js";

/** Thrown when the person leaves a prompt unanswered. */
const LATER = Symbol("later");

function faultIn(parse: (typed: string) => unknown, typed = ""): string | undefined {
  try {
    parse(typed);
    return undefined;
  } catch (error) {
    return oneLine(messageOf(error));
  }
}

function prompts(signal: AbortSignal) {
  const common = { output: process.stderr, signal };
  return {
    /** It opens on "Decide later", so that a key pressed while the run was working decides nothing. */
    async choose<Value>(message: string, choices: [label: string, value: Value][]): Promise<Value> {
      const labels = [...choices.map(([label]) => oneLine(label)), "Decide later"];
      const options = labels.map((label, value) => ({ label, value }));
      const index = await select({
        ...common,
        message: oneLine(message),
        options,
        initialValue: choices.length,
      });
      const choice = isCancel(index) ? undefined : choices[index];
      if (!choice) throw LATER;
      return choice[1];
    },
    async type<Value>(
      message: string,
      parse: (typed: string) => Value,
      initialValue?: string,
    ): Promise<Value> {
      const validate = (typed?: string) => faultIn(parse, typed);
      const typed = await text({ ...common, message: oneLine(message), initialValue, validate });
      if (isCancel(typed)) throw LATER;
      return parse(typed);
    },
  };
}

type Prompts = ReturnType<typeof prompts>;

const optional = (typed: string) => typed.trim() || undefined;

function required(typed: string): string {
  if (typed.trim() === "") throw new Error("Type an answer, or press Esc to decide later.");
  return typed.trim();
}

async function approval({ items, args }: Pending, { choose, type }: Prompts): Promise<Decision> {
  const choice = await choose(items ? "Make these calls?" : "Make this call?", [
    [items ? `Approve all ${items.length}` : "Approve", "approve"],
    [items ? "Approve all but some rows" : "Edit the arguments", "edit"],
    ["Reject", "reject"],
    ["Ask for a change", "revise"],
  ]);
  if (choice === "revise") return { action: "revise", feedback: await type("What should change?", required) };
  if (choice === "reject") return { action: "reject", reason: await type("Why? (optional)", optional) };
  if (choice === "approve") return { action: "approve" };
  if (items)
    return { action: "approve", except: await type("Rows to leave out, such as 3,7,20-25", rowNumbers) };
  return { action: "approve", args: await type("The arguments, as JSON", jsonObject, toJson(args ?? {})) };
}

function formField(name: string, field: JsonObject, needed: boolean, { choose, type }: Prompts) {
  const message = `${asText(field.title) || name}${needed ? "" : " (optional)"}`;
  const values = field.type === "boolean" ? ["yes", "no"] : field.enum;
  if (Array.isArray(values)) {
    const choices = values.map((value): [string, Json | undefined] => [asText(value), value]);
    return choose(message, needed ? choices : [...choices, ["Leave it out", undefined]]);
  }
  const parse = needed ? required : optional;
  if (field.type === "array")
    return type(`${message}, with commas between`, (typed) => parse(typed)?.split(/\s*,\s*/));
  return type(message, parse, oneLine(asText(field.default)));
}

async function question(item: Pending, asking: Prompts): Promise<Decision> {
  if (item.choices) {
    const choices = item.choices.map((choice): [string, string] => [choice, choice]);
    return { action: "answer", answer: await asking.choose("Your answer", choices) };
  }
  const fields = fieldsOf(item);
  if (fields.length === 0) return { action: "answer", answer: await asking.type("Your answer", required) };
  const answers: [string, Json][] = [];
  for (const [name, field] of fields) {
    const value = await formField(name, field, isRequired(item, name), asking);
    if (value !== undefined) answers.push([name, value]);
  }
  return { action: "answer", answer: Object.fromEntries(answers) };
}

async function settlement(_item: Pending, { choose }: Prompts): Promise<Decision> {
  const outcome = await choose<"done" | "retry" | "failed">("What became of it?", [
    ["It happened: go on", "done"],
    ["It did not: send it again", "retry"],
    ["It did not: give up", "failed"],
  ]);
  return { action: "settle", outcome };
}

const ASKERS = { approval, question, unknown_outcome: settlement };

/** Asks the person at the terminal. Undefined if they leave it for later. */
export async function askInPlace(item: Pending, signal: AbortSignal): Promise<Decision | undefined> {
  // A prompt reads Ctrl-C as a key, and would treat it as it does Esc.
  const passOn = (_text: string, key?: { sequence?: string }) => {
    if (key?.sequence === "\x03") process.emit("SIGINT");
  };
  process.stdin.on("keypress", passOn);
  note(describePending(item, widthOf(process.stderr)));
  try {
    return await ASKERS[item.kind](item, prompts(signal));
  } catch (thrown) {
    if (thrown === LATER) return undefined;
    throw thrown;
  } finally {
    process.stdin.off("keypress", passOn);
    process.stderr.write("\n");
  }
}
