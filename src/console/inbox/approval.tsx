import { Check, Pencil, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Json, JsonObject } from "../../core/json.js";
import type { Input, Inputs } from "../../core/organisation.js";
import { count } from "../format.js";
import { Field, Fields, Form, readFields } from "../parts/form.js";
import { Arguments } from "../parts/value.js";
import { Batch, type BatchRow } from "./batch.js";
import type { Deciding } from "./card.js";

export function Approval(props: Deciding) {
  const { item, action, decide } = props;
  const { id, step, args = {}, items: rows } = item;
  const [rejecting, setRejecting] = useState(false);
  const [edited, setEdited] = useState<BatchRow>();
  const [leftOut, setLeftOut] = useState<ReadonlySet<string>>(new Set());
  if (edited) return <Editor {...props} call={edited} back={() => setEdited(undefined)} />;
  const except = rows?.flatMap((row, index) => (leftOut.has(row.id) ? index + 1 : []));
  const chosen = (rows?.length ?? 1) - (except?.length ?? 0);
  const approve = () => action.run(() => decide({ action: "approve", except }));
  return (
    <>
      {rows ? (
        <Batch rows={rows} leftOut={leftOut} setLeftOut={setLeftOut} edit={setEdited} />
      ) : (
        <Arguments args={args} />
      )}
      {rejecting ? (
        <Rejection {...props} back={() => setRejecting(false)} />
      ) : (
        <div class="buttons" aria-busy={action.busy}>
          <button type="button" class="primary" disabled={chosen === 0} onClick={approve}>
            <Check /> {rows ? `Approve ${count(chosen)} of ${count(rows.length)}` : "Approve"}
          </button>
          {!rows && (
            <button type="button" onClick={() => setEdited({ id, step, args })}>
              <Pencil /> Edit
            </button>
          )}
          <button type="button" onClick={() => setRejecting(true)}>
            <X /> {rows ? "Reject all" : "Reject"}
          </button>
        </div>
      )}
    </>
  );
}

function inputFor(value: Json): Input {
  const type = (Array.isArray(value) ? "array" : typeof value) as Input["type"];
  return { type, default: value };
}

function Editor({ call: { id, args }, action, decide, back }: Deciding & { call: BatchRow; back(): void }) {
  const [draft, setDraft] = useState<JsonObject>();
  const inputs: Inputs = draft
    ? { arguments: { ...inputFor(draft), required: true } }
    : Object.fromEntries(Object.entries(args).map(([name, value]) => [name, inputFor(value)]));
  async function submit(fields: Record<string, string>) {
    const values = readFields(inputs, fields);
    if (fields.intent === "json") return setDraft(values);
    await decide({ action: "approve", args: draft ? (values.arguments as JsonObject) : values }, id);
    back();
  }
  return (
    <Form focused action={action} submit={submit}>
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
    <Form
      focused
      action={action}
      submit={(fields) => decide({ action: "reject", ...readFields(REASON, fields) })}
    >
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
