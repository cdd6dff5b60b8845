import { CadreError } from "../core/errors.js";
import { parseJson } from "../core/find-json.js";
import { isObject } from "../core/json.js";

/** The job in a `multipart/form-data` body. Its files are the attachments, `job` is JSON, and any other field is text. */
export async function jobInForm(form: FormData): Promise<unknown> {
  const written = form.get("job") ?? "{}";
  const job = parseJson(typeof written === "string" ? written : await written.text());
  if (!isObject(job)) throw new CadreError("invalid_call", "The field `job` is not a JSON object.");
  const fields = [...form].filter(([name]) => name !== "job");
  const files = fields.flatMap(([, value]) => (typeof value === "string" ? [] : [value]));
  const attachments = await Promise.all(
    files.map(async (file) => ({
      name: file.name,
      data: Buffer.from(await file.arrayBuffer()).toString("base64"),
    })),
  );
  const texts = Object.fromEntries(fields.filter(([, value]) => typeof value === "string"));
  return { ...job, ...texts, ...(attachments.length > 0 && { attachments }) };
}
