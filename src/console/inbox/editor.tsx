import { useState } from "preact/hooks";
import type { Json, JsonObject } from "../../core/json.js";
import type { Input, Inputs } from "../../core/organisation.js";
import { fileName } from "../format.js";
import { Field, Form, readFields } from "../parts/form.js";
import { isMail, listed } from "../parts/mail.js";

interface EditorProps {
  tool?: string;
  args: JsonObject;
  keep: string;
  /** What the button says, which must be what `save` does. */
  label: string;
  note?: string;
  save(args: JsonObject): Promise<void>;
  back(): void;
}

function inputFor(value: Json): Input {
  const type = (Array.isArray(value) ? "array" : typeof value) as Input["type"];
  return { type, default: value };
}

const mailInputs = ({ to, cc, subject, body }: JsonObject): Inputs => ({
  to: { default: listed(to).join(", "), required: true },
  cc: { default: listed(cc).join(", ") },
  subject: { default: subject ?? "", required: true },
  body: { default: body ?? "" },
});

/** A mail's fields as a person would write them, or else one field for each argument. */
export function Editor({ tool, args, keep, label, note, save, back }: EditorProps) {
  const [json, setJson] = useState<JsonObject>();
  const mail = !json && isMail(tool, args);
  const attached = mail ? listed(args.attachments) : [];
  const inputs: Inputs = json
    ? { arguments: { ...inputFor(json), required: true } }
    : mail
      ? mailInputs(args)
      : Object.fromEntries(Object.entries(args).map(([name, value]) => [name, inputFor(value)]));

  function edited(fields: Record<string, string>): JsonObject {
    const values = readFields(inputs, fields);
    if (!mail) return json ? (values.arguments as JsonObject) : values;
    const changed = Object.entries(values).filter(([name, value]) => value !== inputs[name]?.default);
    const attachments = attached.filter((_, index) => fields[`attach:${index}`]);
    return { ...args, ...Object.fromEntries(changed), ...(attached.length > 0 && { attachments }) };
  }

  return (
    <Form
      focused
      keep={keep}
      submit={(fields) => (fields.intent === "json" ? setJson(edited(fields)) : save(edited(fields)))}
    >
      {/* Enter in a field presses a form's first button, and must not approve what is half edited. */}
      <button type="submit" disabled hidden />
      {Object.entries(inputs).map(([name, input]) => (
        <Field key={name} name={name} input={input} lines={mail && name === "body" ? 10 : undefined} />
      ))}
      {attached.map((file, index) => (
        <label key={file} class="tick">
          <input type="checkbox" name={`attach:${index}`} defaultChecked /> Attach {fileName(file)}
        </label>
      ))}
      {note && <small>{note}</small>}
      <div class="buttons">
        <button type="submit" class="primary">
          {label}
        </button>
        <button type="button" onClick={back}>
          Back
        </button>
        {!json && (
          <button type="submit" class="quiet" name="intent" value="json">
            Edit as JSON
          </button>
        )}
      </div>
    </Form>
  );
}
