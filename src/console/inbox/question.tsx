import type { JsonObject } from "../../core/json.js";
import type { Inputs } from "../../core/organisation.js";
import { ActionButton } from "../parts/action.js";
import { FileButtons } from "../parts/files.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { Markdown } from "../parts/markdown.js";
import { openable } from "./call.js";
import type { Deciding } from "./card.js";
import { textKey } from "./draft.js";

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

export function Question({ item: { id, question = "", choices, schema, files, mine }, decide }: Deciding) {
  const asked = (
    <>
      <Markdown text={question} />
      <FileButtons files={openable(id, files)} />
    </>
  );
  if (!mine) return asked;
  const inputs = schema && !choices ? inputsOf(schema) : undefined;
  const submit = (fields: Record<string, string>) =>
    decide({ action: "answer", answer: inputs ? readFields(inputs, fields) : (fields.answer ?? "") });
  return (
    <Form keep={textKey("answer", id)} submit={submit}>
      {asked}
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
        <ActionButton
          class="quiet"
          confirm="The step that asks will fail, and the run may fail with it."
          act={() => decide({ action: "reject" })}
        >
          Decline to answer
        </ActionButton>
      </div>
    </Form>
  );
}
