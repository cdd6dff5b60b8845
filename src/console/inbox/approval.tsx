import { Check, Pencil, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Json, JsonObject } from "../../core/json.js";
import type { Input, Inputs } from "../../core/organisation.js";
import type { Pending } from "../../core/run.js";
import { Field, Fields, Form, readFields } from "../parts/form.js";
import { Arguments, gist } from "../parts/value.js";
import type { Deciding } from "./card.js";

export function Approval(props: Deciding) {
  const { item, action, decide } = props;
  const [mode, setMode] = useState<"edit" | "reject">();
  const [except, setExcept] = useState<number[]>([]);
  const back = () => setMode(undefined);
  if (mode === "edit") return <Editor {...props} back={back} />;
  const chosen = (item.items?.length ?? 1) - except.length;
  const approve = () => decide({ action: "approve", except: except.length > 0 ? except : undefined });
  return (
    <>
      {item.items ? (
        <Batch items={item.items} except={except} setExcept={setExcept} />
      ) : (
        <Arguments args={item.args ?? {}} />
      )}
      {mode === "reject" ? (
        <Rejection {...props} back={back} />
      ) : (
        <div class="buttons" aria-busy={action.busy}>
          <button type="button" class="primary" disabled={chosen === 0} onClick={() => action.run(approve)}>
            <Check /> {item.items ? `Approve ${chosen} of ${item.items.length}` : "Approve"}
          </button>
          {!item.items && (
            <button type="button" onClick={() => setMode("edit")}>
              <Pencil /> Edit
            </button>
          )}
          <button type="button" onClick={() => setMode("reject")}>
            <X /> {item.items ? "Reject all" : "Reject"}
          </button>
        </div>
      )}
    </>
  );
}

interface BatchProps {
  items: NonNullable<Pending["items"]>;
  except: number[];
  setExcept(rows: number[]): void;
}

function Batch({ items, except, setExcept }: BatchProps) {
  return (
    <ol class="batch">
      {items.map(({ id, args }, index) => {
        const row = index + 1;
        const included = !except.includes(row);
        return (
          <li key={id}>
            <input
              type="checkbox"
              aria-label={`Include call ${row}`}
              checked={included}
              onChange={() => setExcept(included ? [...except, row] : except.filter((each) => each !== row))}
            />
            <details>
              <summary class="clip">{gist(args)}</summary>
              <Arguments args={args} />
            </details>
          </li>
        );
      })}
    </ol>
  );
}

function inputFor(value: Json): Input {
  const type = (Array.isArray(value) ? "array" : typeof value) as Input["type"];
  return { type, default: value };
}

function Editor({ item: { args = {} }, action, decide, back }: Deciding & { back(): void }) {
  const [draft, setDraft] = useState<JsonObject>();
  const inputs: Inputs = draft
    ? { arguments: { ...inputFor(draft), required: true } }
    : Object.fromEntries(Object.entries(args).map(([name, value]) => [name, inputFor(value)]));
  async function submit(fields: Record<string, string>) {
    const values = readFields(inputs, fields);
    if (fields.intent === "json") return setDraft(values);
    await decide({ action: "approve", args: draft ? (values.arguments as JsonObject) : values });
  }
  return (
    <Form action={action} submit={submit}>
      <Fields inputs={inputs} />
      <div class="buttons">
        <button type="submit" class="primary">
          <Check /> Approve as edited
        </button>
        {!draft && (
          <button type="submit" name="intent" value="json">
            Edit as JSON
          </button>
        )}
        <button type="button" onClick={back}>
          Back
        </button>
      </div>
    </Form>
  );
}

const REASON = { reason: { required: false, description: "Optional. It is kept with the run." } };

function Rejection({ action, decide, back }: Deciding & { back(): void }) {
  return (
    <Form action={action} submit={(fields) => decide({ action: "reject", ...readFields(REASON, fields) })}>
      <Field name="reason" label="Reason" input={REASON.reason} />
      <div class="buttons">
        <button type="submit" class="danger">
          Reject
        </button>
        <button type="button" onClick={back}>
          Back
        </button>
      </div>
    </Form>
  );
}
