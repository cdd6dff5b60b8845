import { Brain, Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import type { MemoryEntry } from "../../core/memory.js";
import type { Overview } from "../../http/schemas.js";
import { runLink } from "../address.js";
import { path, send } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { Dialog } from "../parts/dialog.js";
import { Field, Form, readFields } from "../parts/form.js";
import { Empty, Fault, Moment, Page, When } from "../parts/page.js";

export function MemoryPage({ agents }: Pick<Overview, "agents">) {
  const [adding, setAdding] = useState(false);
  const loaded = useLoaded<MemoryEntry[]>("memory", { everyMs: 10_000 });
  const add = (
    <button type="button" onClick={() => setAdding(true)}>
      <Plus /> Add an entry
    </button>
  );
  return (
    <Page title="Memory" lead="What agents remember from one run to the next." actions={add}>
      {adding && <Addition agents={agents} close={() => setAdding(false)} />}
      <When loaded={loaded}>
        {(entries) =>
          entries.length > 0 ? (
            <ul class="card entries">
              {entries.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </ul>
          ) : (
            <Empty icon={Brain} title="Nothing is remembered yet">
              An agent with <code>memory</code> in its file keeps what you ask it to remember.
            </Empty>
          )
        }
      </When>
    </Page>
  );
}

function Addition({ agents, close }: Pick<Overview, "agents"> & { close(): void }) {
  const action = useAction();
  const own = agents.filter(({ memory }) => memory === "agent").map(({ name }) => name);
  const scope = { enum: ["organisation", ...own], default: "organisation" };
  const submit = (fields: Record<string, string>) =>
    send("memory", { text: fields.text, ...readFields({ scope }, fields) }).then(close);
  return (
    <Dialog title="Add an entry" onClose={close}>
      <Form action={action} submit={submit}>
        <textarea
          name="text"
          aria-label="Entry"
          placeholder="One fact that stands on its own"
          rows={4}
          required
        />
        <Field name="scope" label="Remembered by" input={scope} />
        <Fault of={action} />
        <button type="submit" class="primary">
          Add
        </button>
      </Form>
    </Dialog>
  );
}

function Entry({ entry }: { entry: MemoryEntry }) {
  const [mode, setMode] = useState<"edit" | "delete">();
  return (
    <li>
      <div>
        <p>{entry.text}</p>
        <small>
          <span class="chip">{entry.scope}</span> <Moment at={entry.updatedAt} /> ·{" "}
          {entry.runId ? <a href={runLink(entry.runId)}>The run it came from</a> : "Added by a person"}
        </small>
      </div>
      <div class="buttons">
        <button type="button" onClick={() => setMode("edit")}>
          <Pencil /> Edit
        </button>
        <button type="button" onClick={() => setMode("delete")}>
          <Trash2 /> Delete
        </button>
      </div>
      {mode && <Change entry={entry} editing={mode === "edit"} close={() => setMode(undefined)} />}
    </li>
  );
}

function Change({ entry, editing, close }: { entry: MemoryEntry; editing: boolean; close(): void }) {
  const action = useAction();
  const submit = (fields: object) => send(path`memory/${entry.id}`, fields, editing ? "PUT" : "DELETE");
  return (
    <Dialog title={editing ? "Edit this entry" : "Forget this for good?"} onClose={close}>
      <Form action={action} submit={(fields) => submit(fields).then(close)}>
        {editing ? (
          <textarea name="text" aria-label="Entry" rows={4} defaultValue={entry.text} required />
        ) : (
          <p>{entry.text}</p>
        )}
        <Fault of={action} />
        <button type="submit" class={editing ? "primary" : "danger"}>
          {editing ? "Save" : "Forget"}
        </button>
      </Form>
    </Dialog>
  );
}
