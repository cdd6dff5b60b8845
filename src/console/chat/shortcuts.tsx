import { Zap } from "lucide-preact";
import { useState } from "preact/hooks";
import type { ServerPrompt } from "../../core/prompt.js";
import { path, send } from "../api.js";
import { useLoaded } from "../hooks.js";
import { Dialog } from "../parts/dialog.js";
import { Fields, Form, readFields } from "../parts/form.js";
import { LongList } from "../parts/list.js";

const AT_FIRST = 4;

/** The servers' prompts. The one that is picked goes to `use`, so that the person reads it before it starts a run. */
export function Shortcuts({ use }: { use(text: string): void }) {
  const prompts = useLoaded<ServerPrompt[]>("prompts").data ?? [];
  const [chosen, setChosen] = useState<ServerPrompt>();
  if (prompts.length === 0) return null;
  return (
    <>
      <LongList items={prompts} class="shortcuts" first={AT_FIRST}>
        {(prompt) => (
          <li key={prompt.name}>
            <button type="button" title={prompt.description} onClick={() => setChosen(prompt)}>
              <Zap /> <span class="clip">{prompt.name}</span>
            </button>
          </li>
        )}
      </LongList>
      {chosen && <PromptForm prompt={chosen} use={use} close={() => setChosen(undefined)} />}
    </>
  );
}

function PromptForm({
  prompt,
  use,
  close,
}: {
  prompt: ServerPrompt;
  use(text: string): void;
  close(): void;
}) {
  const inputs = Object.fromEntries(prompt.arguments.map(({ name, ...input }) => [name, input]));
  async function submit(fields: Record<string, string>) {
    const body = { arguments: readFields(inputs, fields) };
    use((await send<{ text: string }>(path`prompts/${prompt.name}`, body)).text);
    close();
  }
  return (
    <Dialog title={prompt.name} onClose={close}>
      <Form submit={submit}>
        <p class="muted">{prompt.description}</p>
        <Fields inputs={inputs} />
        <button type="submit" class="primary">
          Use as the request
        </button>
      </Form>
    </Dialog>
  );
}
