import type { JsonObject } from "../../core/json.js";
import type { Inputs } from "../../core/organisation.js";
import { dateTime } from "../format.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Markdown } from "../parts/markdown.js";
import type { Deciding } from "./card.js";

/** An MCP server's form is a flat object of simple fields. */
function inputsOf(schema: JsonObject): Inputs {
  const { properties = {}, required = [] } = schema as { properties?: Inputs; required?: string[] };
  return Object.fromEntries(
    Object.entries(properties).map(([name, input]) => [
      name,
      { ...input, required: required.includes(name) },
    ]),
  );
}

export function Question({ item: { question = "", choices, schema, dueAt }, action, decide }: Deciding) {
  const inputs = schema && !choices ? inputsOf(schema) : undefined;
  const submit = (fields: Record<string, string>) =>
    decide({ action: "answer", answer: inputs ? readFields(inputs, fields) : (fields.answer ?? "") });
  return (
    <Form action={action} submit={submit}>
      <Markdown text={question} />
      {inputs && <Fields inputs={inputs} />}
      {!inputs && !choices && <textarea name="answer" aria-label="Your answer" rows={2} required />}
      <div class="buttons">
        {choices?.map((choice) => (
          <button key={choice} type="submit" class="choice" name="answer" value={choice}>
            {choice}
          </button>
        )) ?? (
          <button type="submit" class="primary">
            Answer
          </button>
        )}
        <button type="button" class="quiet" onClick={() => action.run(() => decide({ action: "reject" }))}>
          Decline to answer
        </button>
      </div>
      {dueAt && <small>Open until {dateTime(dueAt)}.</small>}
    </Form>
  );
}
