import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Json, JsonObject } from "../../core/json.js";
import type { Input, Inputs } from "../../core/organisation.js";
import { asText } from "../format.js";
import { keep, kept } from "../kept.js";
import { useAction } from "./action.js";
import { Fault } from "./page.js";

interface FormProps {
  /** What it throws is shown at the end of the form. */
  submit(fields: Record<string, string>): unknown;
  /** What is typed is kept under this key until it has been sent. */
  keep?: string;
  class?: string;
  /** It takes the focus, since the button that opened it has gone. */
  focused?: boolean;
  children: ComponentChildren;
}

const TYPED = "textarea, select, input:not([type=password], [type=file])";
const typedIn = (form: HTMLFormElement | null) => [
  ...(form?.querySelectorAll<HTMLInputElement>(TYPED) ?? []),
];

/** Boxes that share a name are told apart by their values. */
const entryOf = ({ type, name, value, checked }: HTMLInputElement): [string, string | boolean] =>
  type === "checkbox" || type === "radio" ? [`${name}=${value}`, checked] : [name, value];

export function Form({ submit, keep: key, children, focused, class: css = "" }: FormProps) {
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (focused) form.current?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }, []);
  useLayoutEffect(() => {
    const draft = new Map(key ? kept<[string, string | boolean][]>(key) : []);
    for (const field of typedIn(form.current)) {
      const value = field.name ? draft.get(entryOf(field)[0]) : undefined;
      if (value === undefined || value === entryOf(field)[1]) continue;
      Object.assign(field, typeof value === "boolean" ? { checked: value } : { value });
      for (const event of ["input", "change"]) field.dispatchEvent(new Event(event));
    }
  }, [key]);
  const keepDraft = () => key && keep(key, typedIn(form.current).map(entryOf));
  return (
    <form
      ref={form}
      class={`form ${css}`}
      aria-busy={action.busy}
      onInput={keepDraft}
      onSubmit={(event) => {
        event.preventDefault();
        const entries = [...new FormData(event.currentTarget, event.submitter)];
        void action.run(async () => {
          // A browser takes spaces for a value.
          const blank = typedIn(form.current).find(({ required, value }) => required && !value.trim());
          blank?.focus();
          if (blank) throw new Error("That field needs more than spaces.");
          await submit(Object.fromEntries(entries.map(([name, text]) => [name, String(text)])));
          if (key) keep(key, undefined);
        });
      }}
    >
      {children}
      <Fault of={action} />
    </form>
  );
}

/** A field's name is prefixed, since one called `submit` or `style` would shadow the form's own property. */
const fieldName = (name: string) => `field:${name}`;

interface FieldProps {
  name: string;
  label?: string;
  input: Input;
  /** It takes several lines, and shows this many. */
  lines?: number;
}

export function Field({ name, label = name, input, lines }: FieldProps) {
  const id = useId();
  const initial = input.default === undefined ? "" : asText(input.default);
  const [choice, setChoice] = useState(initial);
  const required = input.required ?? input.default === undefined;
  const shared = { id, name: fieldName(name), required, "aria-describedby": `${id}-hint` };
  const choices = (input.enum ?? (input.type === "boolean" ? [true, false] : undefined))?.map(asText);
  const json = input.type === "array" || input.type === "object";
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...shared} value={choice} onChange={(event) => setChoice(event.currentTarget.value)}>
          {[...(initial === "" ? [""] : []), ...choices].map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </select>
      ) : input.type === "number" || input.type === "integer" ? (
        <input {...shared} type="number" step={input.type === "number" ? "any" : 1} defaultValue={initial} />
      ) : lines || json || initial.length > 80 || /[\r\n]/.test(initial) ? (
        <textarea
          {...shared}
          class={json ? "mono" : undefined}
          rows={
            lines ?? (json ? 8 : Math.min(8, initial.split("\n").length + Math.ceil(initial.length / 80)))
          }
          defaultValue={initial}
        />
      ) : (
        <input {...shared} defaultValue={initial} />
      )}
      <small id={`${id}-hint`}>{[input.description, json && "As JSON."].filter(Boolean).join(" ")}</small>
    </div>
  );
}

export function Fields({ inputs }: { inputs: Inputs }) {
  return Object.entries(inputs).map(([name, input]) => <Field key={name} name={name} input={input} />);
}

/** What was typed into `Fields`, with its types. An empty field is left out, unless it is text that was cleared. */
export function readFields(inputs: Inputs, fields: Record<string, string>): JsonObject {
  const entries = Object.entries(inputs).flatMap(([name, input]): [string, Json][] => {
    const text = fields[fieldName(name)] ?? "";
    // A browser changes line ends, so a value that was not touched is taken from where it came.
    const known = [input.default, ...(input.enum ?? [])].find(
      (value) => value !== undefined && asText(value).replace(/\r\n?/g, "\n") === text,
    );
    if (known !== undefined) return [[name, known]];
    const plain = input.type === undefined || input.type === "string";
    if (text === "") return plain && input.default !== undefined ? [[name, ""]] : [];
    try {
      return [[name, plain ? text : JSON.parse(text)]];
    } catch (cause) {
      throw new Error(`"${name}" is not valid JSON. ${(cause as Error).message}`);
    }
  });
  return Object.fromEntries(entries);
}
