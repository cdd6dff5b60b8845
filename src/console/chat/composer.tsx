import { ArrowUp, FileText, Paperclip, X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Run } from "../../core/run.js";
import type { Overview } from "../../http/schemas.js";
import { startRun } from "../api.js";
import { useKept } from "../kept.js";
import { Form } from "../parts/form.js";
import { Notice } from "../parts/page.js";
import { Shortcuts } from "./shortcuts.js";

const MOST = { files: 20, megabytes: 20 };

const isTouched = () => matchMedia("(pointer: coarse)").matches;

/** What has been typed and chosen, and not yet sent. Of the files, only the names can be kept. */
interface Draft {
  request?: string;
  agent?: string;
  planOnly?: boolean;
  files?: string[];
}

interface ComposerProps {
  overview: Overview;
  thread: string;
  /** The thread's latest run. A new conversation has none. */
  follows?: Pick<Run, "agent" | "status" | "planOnly">;
  onSent(): void;
}

export function Composer({ overview: { agents, director }, thread, follows, onSent }: ComposerProps) {
  const [draft, keepDraft] = useKept<Draft>(`draft:${follows ? thread : ""}`, {});
  const change = (changes: Draft) => keepDraft({ ...draft, ...changes });
  const { request = "", planOnly = follows?.planOnly ?? false } = draft;
  const agent = agents.find(({ name }) => name === (draft.agent ?? follows?.agent))?.name ?? director;
  const [files, holdFiles] = useState<File[]>([]);
  const lost = draft.files?.filter((name) => !files.some((file) => file.name === name)) ?? [];
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const busy = follows?.status === "queued" || follows?.status === "running";
  useEffect(() => {
    // The box that was typed in has gone with the first page. On a phone, the focus would bring the keyboard up.
    if (follows && !isTouched()) field.current?.focus({ preventScroll: true });
  }, []);

  function setFiles(next: File[]) {
    holdFiles(next);
    change({ files: next.map(({ name }) => name) });
  }
  function attach(more: FileList | null | undefined, event: Event) {
    const added = [...(more ?? [])];
    if (added.length === 0) return;
    event.preventDefault();
    setFiles([...files.filter(({ name }) => !added.some((file) => file.name === name)), ...added]);
  }
  async function submit() {
    if (!request.trim()) throw new Error("Write what you would like done.");
    if (busy) throw new Error("Wait for this answer, or stop it, before you send more.");
    if (files.length > MOST.files || files.reduce((sum, { size }) => sum + size, 0) > MOST.megabytes * 1e6)
      throw new Error(
        `A request takes up to ${MOST.files} files, of ${MOST.megabytes} MB in all. Remove some.`,
      );
    await startRun("runs?watch=true", { request, agent, thread, planOnly: planOnly || undefined }, files);
    keepDraft(undefined);
    holdFiles([]);
    onSent();
  }
  function sendOnEnter(event: KeyboardEvent) {
    // A phone has no Shift, so there Enter begins a new line. An input method uses it to choose a word.
    const plain = !event.shiftKey && !event.isComposing && !isTouched();
    if (event.key !== "Enter" || !(plain || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    field.current?.form?.requestSubmit();
  }

  return (
    <div class="asking">
      <Form class="card composer" submit={submit}>
        <textarea
          ref={field}
          aria-label="Request"
          placeholder={follows ? "Ask a follow-up…" : "Describe the job, and who should get the result…"}
          value={request}
          onInput={(event) => change({ request: event.currentTarget.value })}
          onKeyDown={sendOnEnter}
          onDrop={(event) => attach(event.dataTransfer?.files, event)}
          onPaste={(event) =>
            event.clipboardData?.getData("text") || attach(event.clipboardData?.files, event)
          }
        />
        <ul class="attached" aria-label="Attached files">
          {files.map((file) => (
            <li key={file.name}>
              <FileText /> <span class="clip">{file.name}</span>
              <button
                type="button"
                class="quiet"
                aria-label={`Remove ${file.name}`}
                onClick={() => setFiles(files.filter((other) => other !== file))}
              >
                <X />
              </button>
            </li>
          ))}
        </ul>
        {lost.length > 0 && (
          <Notice tone="warning">No longer attached, since the page was left: {lost.join(", ")}</Notice>
        )}
        <div class="composer-foot">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={(event) => {
              attach(event.currentTarget.files, event);
              event.currentTarget.value = "";
            }}
          />
          <button type="button" class="quiet" onClick={() => picker.current?.click()}>
            <Paperclip /> Attach
          </button>
          <label>
            <input
              type="checkbox"
              checked={planOnly}
              onChange={(event) => change({ planOnly: event.currentTarget.checked })}
            />{" "}
            Show me the plan first
          </label>
          <select
            aria-label="Give it to"
            value={agent}
            onChange={(event) => change({ agent: event.currentTarget.value })}
          >
            {[director, ...agents.map(({ name }) => name).filter((name) => name !== director)].map((name) => (
              <option key={name} value={name}>
                {name === director ? "To the team" : `To ${name}`}
              </option>
            ))}
          </select>
          <button type="submit" class="primary" disabled={busy}>
            {follows ? "Send" : "Start"} <ArrowUp />
          </button>
        </div>
      </Form>
      <Shortcuts
        use={(text) => {
          change({ request: [request.trim(), text].filter(Boolean).join("\n\n") });
          setTimeout(() => field.current?.focus());
        }}
      />
    </div>
  );
}
