import { useState } from "preact/hooks";
import { spelt } from "../../core/invisible.js";
import type { JsonObject } from "../../core/json.js";
import type { Result } from "../../http/schemas.js";
import { asText, count } from "../format.js";
import { Markdown } from "./markdown.js";

/** Laying out more than this holds a page up, so the rest comes on request, as plain text. */
const SHOWN_CHARS = 50_000;

/** A result as a person would read it, with the data behind it where that differs. */
export function ResultView({ output, text }: Result) {
  const [whole, setWhole] = useState(false);
  if (text === "" && output === null) return <p class="muted">No output.</p>;
  const structured = typeof output === "object" && output !== null;
  if (structured && /^\s*([[{]|$)/.test(text)) return <pre>{asText(output)}</pre>;
  return (
    <>
      {whole ? <pre>{text}</pre> : <Markdown text={text.slice(0, SHOWN_CHARS)} />}
      {!whole && text.length > SHOWN_CHARS && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
      {structured && (
        <details>
          <summary>As JSON</summary>
          <pre>{asText(output)}</pre>
        </details>
      )}
    </>
  );
}

/** Arguments exactly as they are: Markdown could hide part of what a person approves. */
export function Arguments({ args }: { args: JsonObject }) {
  const entries = Object.entries(args);
  if (entries.length === 0) return <p class="muted">No arguments.</p>;
  return (
    <dl class="arguments">
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt>{spelt(name)}</dt>
          <dd class={typeof value === "string" ? undefined : "mono"}>
            {spelt(asText(value).replaceAll("\r\n", "\n"))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Arguments on one line, to tell calls apart. */
export const gist = (args: JsonObject): string =>
  Object.values(args)
    .map((value) =>
      spelt(
        [value]
          .flat()
          .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
          .join(", ")
          .slice(0, 120),
      ),
    )
    .join(" · ");
