import { limitReached } from "../../core/limit-reached.js";
import type { Run } from "../../core/run.js";
import { path, send } from "../api.js";
import { Field, Form, readFields } from "../parts/form.js";

const LABELS: Record<string, string> = {
  modelCalls: "Model calls",
  tokens: "Tokens",
  costUsd: "Cost in US dollars",
  steps: "Steps",
  fanOut: "Items in one list",
  duration: "Working time",
};

/** Twice the limit, with its unit if it has one, and at least what the run is known to need. */
const raised = (value: string, needed = 0): string =>
  value.replace(/[\d.]+/g, (figure) => String(Math.max(2 * Number(figure), needed) || 1));

export function Resume({ run, close }: { run: Run; close(): void }) {
  const limit = limitReached(run.error?.message ?? "");
  const isTime = limit?.name === "duration";
  const offer = limit && raised(limit.value, limit.needed);
  const input = {
    type: isTime
      ? ("string" as const)
      : limit?.name === "costUsd"
        ? ("number" as const)
        : ("integer" as const),
    default: isTime ? offer : Number(offer),
    required: true,
    description: isTime ? "Such as 90m or 2h." : undefined,
  };
  async function submit(fields: Record<string, string>) {
    const limits = limit ? readFields({ [limit.name]: input }, fields) : {};
    if (limit && Number(limits[limit.name]) <= Number(limit.value))
      throw new Error(`Give more than ${limit.value}, or the run stops again at once.`);
    await send(path`runs/${run.id}/resume`, { limits });
    close();
  }
  return (
    <Form submit={submit}>
      {limit ? (
        <>
          <p>
            This run stopped at its limit on{" "}
            {LABELS[limit.name]?.replace(/^./, (first) => first.toLowerCase())}, which is <b>{limit.value}</b>
            . With a higher one it goes on from where it was. Other runs keep their limit.
          </p>
          <Field name={limit.name} label={LABELS[limit.name]} input={input} />
        </>
      ) : (
        <p>This run goes on from the call that could not be made.</p>
      )}
      <button type="submit" class="primary">
        Resume the run
      </button>
    </Form>
  );
}
