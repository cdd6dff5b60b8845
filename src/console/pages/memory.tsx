import { Brain, Pencil, Pin, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import type { MemoryEntry, Recall } from "../../core/memory.js";
import type { Overview } from "../../http/schemas.js";
import { go, queryOf, runLink } from "../address.js";
import { path, send } from "../api.js";
import { count } from "../format.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { ActionButton } from "../parts/action.js";
import { Field, Form, readFields } from "../parts/form.js";
import { LongList } from "../parts/list.js";
import { Opener } from "../parts/opener.js";
import { Empty, Moment, Notice, Page, Section, When } from "../parts/page.js";

const list = new Intl.ListFormat("en-GB");

export function MemoryPage({ agents, task }: Pick<Overview, "agents"> & { task?: string }) {
  const loaded = useLoaded<MemoryEntry[]>("memory", { everyMs: 10_000 });
  const recalls = useLoaded<Recall[]>(`memory/recall${queryOf({ task })}`, { everyMs: 10_000 }).data;
  const add = useRole("admin") && (
    <Opener icon={Plus} label="Add an entry">
      {(close) => <EntryForm agents={agents} close={close} />}
    </Opener>
  );
  return (
    <Page
      title="Memory"
      lead="What agents remember from one run to the next, and who is told what."
      actions={add}
    >
      <When loaded={loaded}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty icon={Brain} title="Nothing is remembered yet">
              Add an entry, or say “From now on…” in a conversation.
            </Empty>
          ) : (
            <>
              {recalls && <Recalls recalls={recalls} task={task} />}
              {[true, false].map((standing) => {
                const some = entries.filter((entry) => entry.standing === standing);
                return some.length === 0 ? null : (
                  <Section key={standing} title={standing ? "Standing rules, given for every task" : "Facts"}>
                    <LongList items={some} class="card entries">
                      {(entry) => <Entry key={entry.id} entry={entry} recalls={recalls} task={task} />}
                    </LongList>
                  </Section>
                );
              })}
            </>
          )
        }
      </When>
    </Page>
  );
}

function Recalls({ recalls, task }: { recalls: Recall[]; task?: string }) {
  if (recalls.length === 0)
    return (
      <Notice tone="warning" title="No agent is given any of this">
        An agent recalls entries only if its file on the server has the line “memory: organisation”.
      </Notice>
    );
  const crowded = recalls.some(({ leftOut }) => leftOut.length > 0);
  return (
    <section class="card padded stack" aria-label="Who gets what">
      <h2>Who gets what</h2>
      <ul class="recalls">
        {recalls.map(({ agent, given, leftOut }) => (
          <li key={agent}>
            <b class="clip">{agent}</b>
            <progress value={given.length} max={given.length + leftOut.length || 1} aria-hidden="true" />
            <span>
              {leftOut.length === 0
                ? `gets all ${count(given.length)}`
                : `gets ${count(given.length)} of ${count(given.length + leftOut.length)}`}
            </span>
          </li>
        ))}
      </ul>
      {crowded && (
        <>
          <p class="muted">
            There is no room for every fact. An agent gets all the standing rules, then the facts that share
            words with its task, and then the newest. Make an entry a standing rule if it must never be left
            out.
          </p>
          <Form
            class="trial"
            submit={(fields) => go(`#/memory${queryOf({ task: fields.task || undefined })}`)}
          >
            <input
              name="task"
              aria-label="A request to try"
              placeholder="Try a request"
              defaultValue={task}
            />
            <button type="submit">See what it gets</button>
          </Form>
        </>
      )}
    </section>
  );
}

function Entry({ entry, recalls, task }: { entry: MemoryEntry; recalls?: Recall[]; task?: string }) {
  const { id, text, scope, standing, runId, updatedAt } = entry;
  const who = (side: "given" | "leftOut") =>
    (recalls ?? []).flatMap((recall) => (recall[side].includes(id) ? recall.agent : []));
  const [given, leftOut] = [who("given"), who("leftOut")];
  const [, user] = scope.split(/\/(.+)/s);
  return (
    <li>
      <div>
        <p>{text}</p>
        <div class="chips">
          {given.length > 0 && <span class="chip skill">Given to {list.format(given)}</span>}
          {leftOut.length > 0 && (
            <span class="chip changes">
              Left out for {list.format(leftOut)}
              {task ? " with this request" : ", unless the task is about it"}
            </span>
          )}
          {recalls && given.length + leftOut.length === 0 && (
            <span class="chip">{user ? `Only for requests from ${user}` : "Given to nobody"}</span>
          )}
          <small>
            <Moment at={updatedAt} /> ·{" "}
            {runId ? <a href={runLink(runId)}>The run it came from</a> : "Added by a person"}
          </small>
        </div>
      </div>
      {useRole("admin") && (
        <div class="buttons">
          {!standing && leftOut.length > 0 && (
            <ActionButton class="quiet" act={() => send(path`memory/${id}`, { text, standing: true }, "PUT")}>
              <Pin /> Always give
            </ActionButton>
          )}
          <Opener icon={Pencil} label="Edit" title="Edit this entry" class="quiet">
            {(close) => <EntryForm entry={entry} close={close} />}
          </Opener>
          <ActionButton
            class="quiet"
            confirm={`This is forgotten for good: “${text}”`}
            act={() => send(path`memory/${id}`, {}, "DELETE")}
          >
            <Trash2 /> Forget
          </ActionButton>
        </div>
      )}
    </li>
  );
}

function EntryForm({
  entry,
  agents = [],
  close,
}: {
  entry?: MemoryEntry;
  agents?: Overview["agents"];
  close(): void;
}) {
  // Until the person touches the box, the entry's own words decide.
  const [standing, setStanding] = useState<boolean>();
  const own = agents.filter(({ memory }) => memory === "agent").map(({ name }) => name);
  const scope = { enum: ["organisation", ...own], default: "organisation" };
  async function submit({ text, ...fields }: Record<string, string>) {
    if (entry)
      await send(
        path`memory/${entry.id}`,
        { text, standing: standing ?? (entry.standing || undefined) },
        "PUT",
      );
    else await send("memory", { text, standing, ...(own.length > 0 && readFields({ scope }, fields)) });
    close();
  }
  return (
    <Form submit={submit}>
      <textarea
        name="text"
        aria-label="Entry"
        placeholder="One fact or rule that stands on its own"
        rows={4}
        defaultValue={entry?.text}
        required
      />
      {own.length > 0 && <Field name="scope" label="Remembered by" input={scope} />}
      <label class="option">
        <input
          type="checkbox"
          checked={standing ?? entry?.standing ?? false}
          onChange={(event) => setStanding(event.currentTarget.checked)}
        />
        <span>
          A standing rule
          <small>
            It is given for every task. An entry that says “never”, “always” or “must” becomes one by itself.
          </small>
        </span>
      </label>
      <button type="submit" class="primary">
        {entry ? "Save" : "Add"}
      </button>
    </Form>
  );
}
