import { Check, MessageSquareReply, Pencil, X } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { JsonObject } from "../../core/json.js";
import { path, send } from "../api.js";
import { count, plural } from "../format.js";
import { ActionButton } from "../parts/action.js";
import { Field, Form, readFields } from "../parts/form.js";
import { Notice } from "../parts/page.js";
import { Batch } from "./batch.js";
import { Call } from "./call.js";
import type { Deciding } from "./card.js";
import { textKey } from "./draft.js";
import { Editor } from "./editor.js";
import type { Row } from "./rows.js";

export function Approval(props: Deciding) {
  const { item, draft, decide, back } = props;
  const { rows, form } = draft;
  const first = rows[0] as Row;
  // What is left of a batch is still shown as one while it carries a choice.
  const asBatch = rows.length > 1 || draft.isOut(first) || draft.editOf(first) !== undefined;
  const [arrived, acknowledge] = useArrivals(props);
  if (form?.name === "edit") {
    const { row } = form;
    async function keepForBatch(args: JsonObject) {
      await send(path`pending/${row.id}/check`, { action: "approve", args });
      draft.edit(row, args);
      back();
    }
    return (
      <Editor
        tool={item.tool}
        args={draft.editOf(row) ?? row.args}
        keep={textKey("edit", row.id)}
        label={asBatch ? "Keep the edit" : "Approve as edited"}
        note={asBatch ? "Nothing is sent until you approve the batch." : undefined}
        save={asBatch ? keepForBatch : (args) => decide({ action: "approve", args })}
        back={back}
      />
    );
  }
  return (
    <>
      {asBatch ? <Batch item={item} draft={draft} /> : <Call tool={item.tool} row={first} />}
      {item.outbox && first.args.via === undefined && (
        <Notice tone="info">
          No mail server is set up, so an approved mail is only saved in the outbox. Nobody receives it.
        </Notice>
      )}
      {item.mine && form && <Note {...props} name={form.name} row={form.row} />}
      {item.mine && !form && arrived > 0 && (
        <>
          <Notice tone="warning">{`${plural(arrived, "call")} joined this batch while you were reading it.`}</Notice>
          <div class="buttons">
            <button type="button" onClick={acknowledge}>
              I have read them
            </button>
          </div>
        </>
      )}
      {item.mine && !form && arrived === 0 && <Choices {...props} asBatch={asBatch} />}
    </>
  );
}

/** How many calls have joined the card while it was in use, and the way to say that they have been read. */
function useArrivals({ draft: { rows }, inUse }: Deciding): [number, () => void] {
  const seen = useRef(new Set<string>()).current;
  const [, repaint] = useState(0);
  const see = () => {
    for (const { id } of rows) seen.add(id);
  };
  const warned = useRef(false);
  if (seen.size === 0 || (!warned.current && !inUse())) see();
  const arrived = rows.filter(({ id }) => !seen.has(id)).length;
  warned.current = arrived > 0;
  return [
    arrived,
    () => {
      see();
      repaint(seen.size);
    },
  ];
}

function Choices({ draft, decide, asBatch }: Deciding & { asBatch: boolean }) {
  const { rows } = draft;
  const except = rows.flatMap((row, index) => (draft.isOut(row) ? index + 1 : []));
  const edits = rows.flatMap((row, index) => {
    const args = !draft.isOut(row) && draft.editOf(row);
    return args ? { row: index + 1, args } : [];
  });
  const chosen = rows.length - except.length;
  return (
    <div class="buttons">
      <ActionButton class="primary" act={() => decide({ action: "approve", except, edits })}>
        {chosen === 0 ? (
          `Leave ${rows.length > 1 ? "them all" : "it"} out`
        ) : (
          <>
            <Check /> {asBatch ? `Approve ${count(chosen)} of ${count(rows.length)}` : "Approve"}
          </>
        )}
      </ActionButton>
      {!asBatch && (
        <button type="button" onClick={() => draft.open("edit")}>
          <Pencil /> Edit
        </button>
      )}
      <button type="button" onClick={() => draft.open("revise")}>
        <MessageSquareReply /> Ask for a change
      </button>
      <button type="button" onClick={() => draft.open("reject")}>
        <X /> {rows.length > 1 ? "Reject all" : "Reject"}
      </button>
    </div>
  );
}

/** The words that go with a rejection, or with a request for a change. */
function Note({ name, row, draft, decide, back }: Deciding & { name: string; row: Row }) {
  const revising = name === "revise";
  const dropsEdits = draft.rows.some(draft.editOf) ? " Your own edits are dropped." : "";
  const text = revising
    ? {
        description: `The agent writes it again, and you are asked again before anything is sent.${dropsEdits}`,
      }
    : { required: false, description: "Optional. It is kept with the run." };
  function submit(fields: Record<string, string>) {
    const words = readFields({ text }, fields).text as string | undefined;
    return decide(
      revising ? { action: "revise", feedback: words ?? "" } : { action: "reject", reason: words },
    );
  }
  return (
    <Form focused keep={textKey(name, row.id)} submit={submit}>
      <Field
        name="text"
        label={revising ? "What should change?" : "Reason"}
        input={text}
        lines={revising ? 3 : undefined}
      />
      <div class="buttons">
        <button type="submit" class={revising ? "primary" : "danger"}>
          {revising ? "Send it back" : "Reject"}
        </button>
        <button type="button" onClick={back}>
          Back
        </button>
      </div>
    </Form>
  );
}
