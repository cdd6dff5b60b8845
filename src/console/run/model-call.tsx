import type { ModelCall } from "../../core/model-call.js";
import { path } from "../api.js";
import { asText } from "../format.js";
import { useLoaded } from "../hooks.js";
import { useRole } from "../me.js";
import { Fold, LongList } from "../parts/list.js";
import { Section, When } from "../parts/page.js";

const SPEAKERS = {
  system: "Instructions",
  user: "To the model",
  assistant: "The model",
  tool: "A tool's result",
};

/** What a model was sent and what it said, as plain text. */
export function ModelCallView({ runId, call, status }: { runId: string; call: string; status: string }) {
  const allowed = useRole("operator");
  const at = allowed ? path`runs/${runId}/model-call?call=${call}` : undefined;
  const loaded = useLoaded<ModelCall>(at, { version: status });
  if (!allowed) return <p class="muted">Operators and administrators can read a model's prompt and reply.</p>;
  return (
    <When loaded={loaded}>
      {({ prompt, tools, reply }) => (
        <>
          {reply && (
            <Section title="Reply">
              <pre>{wordsOf(reply)}</pre>
            </Section>
          )}
          <Section title="Prompt">
            {prompt ? (
              <LongList items={[...prompt.entries()]} class="results">
                {([index, message]) => (
                  <li key={index}>
                    <Fold
                      open={index === prompt.length - 1 || prompt.length <= 2}
                      summary={
                        <>
                          <b>{SPEAKERS[message.role]}</b> {wordsOf(message).slice(0, 200)}
                        </>
                      }
                    >
                      <pre>{wordsOf(message)}</pre>
                    </Fold>
                  </li>
                )}
              </LongList>
            ) : (
              <p class="muted">The release that made this call kept no prompts.</p>
            )}
          </Section>
          {tools.length > 0 && (
            <Section title="Tools on offer">
              <div class="chips">
                {tools.map((tool) => (
                  <span key={tool} class="chip">
                    {tool}
                  </span>
                ))}
              </div>
            </Section>
          )}
        </>
      )}
    </When>
  );
}

const wordsOf = ({ text, toolCalls = [] }: NonNullable<ModelCall["reply"]>): string =>
  [text, ...toolCalls.map(({ name, args }) => `Calls ${name} with ${asText(args)}`)]
    .filter(Boolean)
    .join("\n\n");
