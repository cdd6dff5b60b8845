import { isMap, isNode, isScalar, isSeq, parseDocument, stringify } from "yaml";

const FRONTMATTER = /^(\s*---[ \t]*\r?\n)(.*?)^---[ \t]*\r?$/ms;
/** The entry by itself, since a description beside it need not be valid YAML. */
const SKILLS_ENTRY = /^["']?skills["']?[ \t]*:[^\n]*\n(?:(?:[ \t#\]-][^\n]*|\r?)\n)*/m;

/** Where in the `skills` entry the name goes, and with what around it. */
function insertion(entry: string, name: string, lineEnd: string): [at: number, text: string] | undefined {
  const { contents } = parseDocument(entry);
  const list = isMap(contents) ? contents.items[0]?.value : undefined;
  const item = stringify(name).trim();
  if (isScalar(list)) {
    const quoted = list.type === "QUOTE_DOUBLE" || list.type === "QUOTE_SINGLE";
    return [list.range[1] - (quoted ? 1 : 0), list.value ? `, ${name}` : name];
  }
  if (!isSeq(list)) return undefined;
  const last = list.items.at(-1);
  if (!isNode(last)) return [list.range[0] + 1, item];
  if (list.flow) return [last.range[1], `, ${item}`];
  const dash = /^[ \t]*-[ \t]+/m.exec(entry)?.[0] ?? "- ";
  return [entry.indexOf("\n", last.range[1]) + 1, `${dash}${item}${lineEnd}`];
}

/** An agent's file with one more skill. Nothing that was in the text is removed or moved. */
export function withSkill(text: string, name: string): string {
  const [, opening = "", fields = ""] = FRONTMATTER.exec(text) ?? [];
  const lineEnd = opening.endsWith("\r\n") ? "\r\n" : "\n";
  const entry = SKILLS_ENTRY.exec(fields);
  const [at, added] = (entry && insertion(entry[0], name, lineEnd)) ?? [
    fields.length,
    `skills: [${stringify(name).trim()}]${lineEnd}`,
  ];
  const place = opening.length + (entry?.index ?? 0) + at;
  return text.slice(0, place) + added + text.slice(place);
}
