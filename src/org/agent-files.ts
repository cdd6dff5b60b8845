import { parse } from "node:path";
import { isObject } from "../core/json.js";
import { Documents } from "./document.js";
import { listFolder } from "./folder.js";
import { parseMarkdown } from "./frontmatter.js";
import { nameIn } from "./register.js";

/** The agents' files as they are on disk, whether or not the organisation loads. */
export function agentFiles(dir: string): { file: string; name: string; description: string }[] {
  const documents = new Documents(dir);
  return listFolder(dir).agents.flatMap((file) => {
    const document = documents.open(file, false);
    const text = /\.md$/i.test(file) ? documents.text(document) : undefined;
    const fields = text === undefined ? undefined : parseMarkdown(document, text)?.fields;
    if (fields === undefined) return [];
    const description = isObject(fields) && typeof fields.description === "string" ? fields.description : "";
    return { file, name: nameIn(fields, parse(file).name), description };
  });
}
