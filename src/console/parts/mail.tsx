import { spelt } from "../../core/invisible.js";
import type { Json, JsonObject } from "../../core/json.js";
import { fileName } from "../format.js";
import { FileButtons, type OpenableFile } from "./files.js";
import { ExactMarkdown } from "./markdown.js";

export const MAIL = "mail.send";

const HEADERS = { to: "To", cc: "Cc", subject: "Subject" };
const FIELDS = [...Object.keys(HEADERS), "body", "attachments", "via"];

export const listed = (value?: Json): string[] => [value ?? []].flat().map(String);

/** Another server may have a tool of this name, so a call is shown as a mail only if that shows all of it. */
export const isMail = (tool: string | undefined, args: JsonObject): boolean =>
  tool === MAIL &&
  Object.entries(args).every(
    ([name, value]) => FIELDS.includes(name) && [value].flat().every((part) => typeof part === "string"),
  );

/** A mail as its recipient will see it. It may be given only some of its fields. */
export function Mail({ args, attachments }: { args: JsonObject; attachments?: OpenableFile[] }) {
  const headers = Object.entries(HEADERS).filter(([name]) => listed(args[name]).join("") !== "");
  const files = attachments ?? listed(args.attachments).map((file) => ({ name: fileName(file) }));
  return (
    <div class="mail">
      {headers.length > 0 && (
        <dl>
          {headers.map(([name, label]) => (
            <div key={name} class={name}>
              <dt>{label}</dt>
              <dd>{spelt(listed(args[name]).join(", "))}</dd>
            </div>
          ))}
        </dl>
      )}
      {args.body !== undefined && <ExactMarkdown text={listed(args.body).join("\n")} />}
      <FileButtons files={files} />
      {args.via === "outbox" && <small>This mail is only saved in the outbox. Nobody receives it.</small>}
    </div>
  );
}
