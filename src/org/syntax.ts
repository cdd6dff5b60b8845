import {
  findNodeAtLocation,
  getNodeValue,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
  type YAMLError,
  type Document as Yaml,
} from "yaml";
import { isLongNumber } from "../core/digits.js";
import { messageOf } from "../core/errors.js";
import type { Path } from "../core/references.js";
import type { Document } from "./document.js";

const MAX_OPEN_NODES = 200;
const MAX_ALIASES = 1000;
const STARRED = "Put a value that starts with * in quotes.";
const TOO_DEEP = "This is nested too deeply.";

function placesIn(text: string): (offset: number) => string {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  return (offset) => {
    const { line, col } = lines.linePos(offset);
    return `:${line}:${col}`;
  };
}

/** As far down `path` as the file goes. A list or a map is shown by its key, which is on the line above. */
function offsetIn(root: unknown, path: Path, key: boolean): number {
  const start = (node: unknown) => (isNode(node) ? node.range?.[0] : undefined);
  let node = root;
  let offset = start(root) ?? 0;
  for (const [depth, part] of path.entries()) {
    const pair = isMap(node) && node.items.find((item) => isScalar(item.key) && item.key.value === part);
    node = pair ? pair.value : isSeq(node) ? node.items[Number(part)] : undefined;
    const byKey = pair && (!isScalar(node) || (key && depth === path.length - 1));
    offset = start(byKey ? pair.key : node) ?? offset;
  }
  return offset;
}

function explain(error: YAMLError, text: string): string {
  const [at] = error.pos;
  const line = text.slice(text.lastIndexOf("\n", at - 1) + 1).split("\n", 1)[0] ?? "";
  if (error.code === "TAB_AS_INDENT") return "Indent with spaces, not tabs.";
  if (line.startsWith("```")) return "Take out the ``` lines around the file's text.";
  if (line.includes("\u00a0")) return "This line holds a no-break space. Type a plain space in its place.";
  if (line.includes("${{"))
    return "Put this value in quotes: YAML misreads ${{ }} in brackets or with a colon.";
  if (line.includes("{{")) return "A reference is written ${{ }}, with the dollar sign.";
  if (/[[{].*\$\{/.test(line)) return "Put this value in quotes: YAML misreads ${ } in brackets.";
  if (error.code === "BLOCK_AS_IMPLICIT_KEY") {
    return "Put a value that holds a colon in quotes, and indent the lines below it alike.";
  }
  if (error.code === "BAD_ALIAS" || /(^|[\s[,])\*/.test(line)) return STARRED;
  return `This is not valid YAML: ${error.message}.`;
}

/** Stops at once where the nesting passes the limit, and then gives that offset. */
function tokensOf(text: string): CST.Token[] | number {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_OPEN_NODES) return parser.offset;
  }
  return [...tokens, ...parser.end()];
}

/** Repeated keys, for which the library's own search takes quadratic time, and aliases. */
function nodeFaults(parsed: Yaml): [offset: number | undefined, message: string][] {
  const faults: [number | undefined, string][] = [];
  const anchors = new Set<string>();
  let aliases = 0;
  visit(parsed, {
    Node(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      if (isAlias(node) && !anchors.has(node.source)) faults.push([node.range?.[0], STARRED]);
      if (isAlias(node) && ++aliases === MAX_ALIASES + 1) {
        faults.push([node.range?.[0], `The file holds more than ${MAX_ALIASES} aliases.`]);
      }
      const seen = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) faults.push([key.range?.[0], `"${key.source}" is given twice.`]);
        seen.add(key.value);
      }
    },
  });
  return faults;
}

/** The value (an empty file is an empty map), or undefined after a fault. `failsafe` keeps every scalar as text. */
export function parseYaml(document: Document, text: string, schema: "core" | "failsafe" = "core"): unknown {
  const place = placesIn(text);
  const tokens = tokensOf(text);
  if (typeof tokens === "number") return document.fault(place(tokens), TOO_DEEP);
  const composer = new Composer({
    schema,
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  const [parsed, second] = composer.compose(tokens, true, text.length);
  if (!parsed) return {};
  if (second)
    return document.fault(place(second.range[0]), "A --- line starts a second document. Take it out.");
  document.locate = (path, key) => place(offsetIn(parsed.contents, path, key));
  const [error] = parsed.errors;
  if (error) return document.fault(place(error.pos[0]), explain(error, text));
  const faults = nodeFaults(parsed);
  for (const [offset = 0, message] of faults) document.fault(place(offset), message);
  visit(parsed, {
    Scalar(_, node) {
      if (typeof node.value === "number" && isLongNumber(node.source ?? "")) node.value = node.source;
    },
  });
  try {
    return faults.length > 0 ? undefined : (parsed.toJS({ maxAliasCount: 2 * MAX_ALIASES }) ?? {});
  } catch (error) {
    return document.fault(":1:1", `${messageOf(error)}.`);
  }
}

/** JSON with comments and trailing commas, as editors write it. */
export function parseJson(document: Document, text: string): unknown {
  const place = placesIn(text);
  try {
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) {
      const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&");
      return document.fault(place(error.offset), `This is not valid JSON: ${cause.toLowerCase()}.`);
    }
    if (!tree) return {};
    document.locate = (path, key) => {
      const node = findNodeAtLocation(tree, path);
      if (!node) return document.locate(path.slice(0, -1), true);
      return place((key && node.parent?.type === "property" ? node.parent : node).offset);
    };
    return getNodeValue(tree);
  } catch (error) {
    if (error instanceof RangeError) return document.fault(":1:1", TOO_DEEP);
    throw error;
  }
}
