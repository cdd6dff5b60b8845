import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { FormatCallback } from "html-to-text";

/** A stretch of a document under one heading, or on one page. */
export interface Section {
  heading: string;
  text: string;
  /** Where the text starts, counted in the unit that a reader of this format can find. */
  start: { unit: "line" | "page" | "paragraph"; number: number };
}

type Reader = (bytes: Buffer) => Promise<Section[]>;

export const readers = new Map<string, Reader>([
  [".md", readMarkdown],
  [".markdown", readMarkdown],
  [".txt", readText],
  [".html", readHtml],
  [".htm", readHtml],
  [".pdf", readPdf],
  [".docx", readWord],
]);

const MAX_CHARACTERS = 5_000_000;
const MAX_UNPACKED_MB = 50;
const MAX_HEADING = 120;
const MAX_NESTING = 1000;
// These parsers hold a kilobyte or two for each line or tag, and running out of memory would end the server.
const MAX_MARKDOWN_LINES = 200_000;
const MAX_WORD_TAGS = 500_000;

function checkLength(characters: number): void {
  if (characters > MAX_CHARACTERS) {
    throw new Error(`it holds more than ${MAX_CHARACTERS / 1e6} million characters; split it`);
  }
}

/** `declaredWithin` is how far into the file its encoding may be declared: a byte-order mark, or a meta tag. */
async function decode(bytes: Buffer, declaredWithin: number): Promise<string> {
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(bytes, { defaultEncoding: "utf-8", maxBytes: declaredWithin });
  checkLength(text.length);
  if (text.includes("\0") || (text.includes("\uFFFD") && !bytes.includes("\uFFFD"))) {
    throw new Error("it is not UTF-8 text; save it as UTF-8");
  }
  return text.replace(/\r\n?/g, "\n");
}

/** Returns a function that takes each heading in turn and gives its trail, such as "Returns > Refunds". */
function headingTrail(): (level: number, title: string) => string {
  const titles: string[] = [];
  return (level, title) => {
    titles.length = level;
    titles[level - 1] = title.trim().slice(0, MAX_HEADING);
    return titles.filter(Boolean).join(" > ");
  };
}

async function readText(bytes: Buffer): Promise<Section[]> {
  return [{ heading: "", text: await decode(bytes, 4), start: { unit: "line", number: 1 } }];
}

async function readMarkdown(bytes: Buffer): Promise<Section[]> {
  const { default: markdownIt } = await import("markdown-it");
  const source = await decode(bytes, 4);
  const lines = source.split("\n");
  if (lines.length > MAX_MARKDOWN_LINES)
    throw new Error(`it has more than ${MAX_MARKDOWN_LINES} lines; split it`);
  const frontMatterEnd = lines[0] === "---" ? lines.indexOf("---", 1) : -1;
  const tokens = markdownIt().disable(["inline", "table"]).parse(source, {});
  const trail = headingTrail();
  const starts = [{ heading: "", line: 0 }];
  for (const [index, { type, tag, map }] of tokens.entries()) {
    if (type !== "heading_open" || !map || map[0] < frontMatterEnd) continue;
    starts.push({ heading: trail(Number(tag[1]), tokens[index + 1]?.content ?? ""), line: map[0] });
  }
  const sections: Section[] = [];
  for (const [index, { heading, line }] of starts.entries()) {
    const next = starts[index + 1];
    const text = lines.slice(line, next?.line).join("\n");
    // A heading with nothing under it but subheadings lives on in their trails.
    if (/^#[^\n]*\n*$/.test(text) && next?.heading.startsWith(`${heading} > `)) continue;
    sections.push({ heading, text, start: { unit: "line", number: line + 1 } });
  }
  return sections;
}

async function readHtml(bytes: Buffer): Promise<Section[]> {
  return htmlSections(await decode(bytes, 1024));
}

// A Unicode non-character, so no document's own text starts with it.
const HEADING_MARK = "\uFDD0";

const markHeading: FormatCallback = (element, walk, builder) => {
  builder.openBlock();
  walk(element.children, builder);
  builder.closeBlock({
    blockTransform: (title) => `${HEADING_MARK}${element.name?.[1]}${title.replaceAll("\n", " ")}`,
  });
};

/** The parser's time grows with the square of the depth, and the conversion to text recurses. */
async function checkNesting(html: string): Promise<void> {
  const { Parser } = await import("htmlparser2");
  let depth = 0;
  new Parser({
    onopentagname() {
      if (++depth > MAX_NESTING)
        throw new Error(`its tags are nested more than ${MAX_NESTING} deep; save it as text`);
    },
    onclosetag: () => depth--,
  }).end(html);
}

async function htmlParagraphs(html: string): Promise<string[]> {
  await checkNesting(html);
  const { convert } = await import("html-to-text");
  const text = convert(html, {
    wordwrap: false,
    formatters: { markHeading },
    selectors: [
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: "markHeading" })),
      ...["img", "nav", "hr"].map((selector) => ({ selector, format: "skip" })),
      ...["a", "td > p", "th > p"].map((selector) => ({ selector, format: "inline" })),
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
      ...["tr", "ul", "ol", "li", "dt", "dd", "blockquote"].map((selector) => ({
        selector,
        format: "block",
      })),
    ],
  });
  return text.split("\n").filter((line) => line.trim());
}

async function htmlSections(html: string): Promise<Section[]> {
  const paragraphs = await htmlParagraphs(html);
  const trail = headingTrail();
  const sections: Section[] = [{ heading: "", text: "", start: { unit: "paragraph", number: 1 } }];
  for (const [index, paragraph] of paragraphs.entries()) {
    const level = levelOf(paragraph);
    if (!level) {
      (sections.at(-1) as Section).text += `${paragraph}\n`;
      continue;
    }
    const title = paragraph.slice(2);
    const next = paragraphs[index + 1];
    // A heading with neither text nor subheadings is its own passage, or no search would find it.
    const bare = next === undefined || (levelOf(next) > 0 && levelOf(next) <= level);
    const start = { unit: "paragraph", number: index + (bare ? 1 : 2) } as const;
    sections.push({ heading: trail(level, title), text: bare ? title : "", start });
  }
  return sections;
}

function levelOf(paragraph: string): number {
  return paragraph.startsWith(HEADING_MARK) ? Number(paragraph[1]) : 0;
}

async function readWord(bytes: Buffer): Promise<Section[]> {
  await checkUnpackedSize(bytes);
  const { default: mammoth } = await import("mammoth");
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  const styleMap = ["p[style-name='Title'] => h1:fresh"];
  const { value } = await mammoth.convertToHtml({ buffer: bytes }, { convertImage, styleMap });
  checkLength(value.length);
  return htmlSections(value);
}

/** A Word file is a zip archive, whose size on disk says little about the memory it takes to read. */
async function checkUnpackedSize(bytes: Buffer): Promise<void> {
  const { default: JSZip } = await import("jszip");
  const archive = await JSZip.loadAsync(bytes).catch(() => {
    throw new Error("it is damaged, locked with a password, or not a Word file");
  });
  let unpacked = 0;
  let tags = 0;
  for (const entry of Object.values(archive.files)) {
    await new Promise((resolve, reject) => {
      const stream = entry.nodeStream().on("end", resolve).on("error", reject);
      stream.on("data", (chunk: Buffer) => {
        unpacked += chunk.length;
        if (entry.name.endsWith(".xml")) tags += chunk.toString("latin1").split("<").length - 1;
        if (unpacked <= MAX_UNPACKED_MB * 1e6 && tags <= MAX_WORD_TAGS) return;
        stream.pause();
        reject(
          new Error(`it unpacks to more than ${MAX_UNPACKED_MB} MB or ${MAX_WORD_TAGS} XML tags; split it`),
        );
      });
    });
  }
}

async function readPdf(bytes: Buffer): Promise<Section[]> {
  const { getDocument } = await import("pdfjs-dist/legacy/build/pdf.mjs");
  const home = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json"));
  const cMapUrl = `${join(home, "cmaps")}/`;
  const task = getDocument({ data: new Uint8Array(bytes), cMapUrl, isEvalSupported: false, verbosity: 0 });
  try {
    const pdf = await task.promise.catch((cause) => {
      throw new Error("it is damaged, locked with a password, or not a PDF", { cause });
    });
    const sections: Section[] = [];
    let characters = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
      characters += text.length;
      checkLength(characters);
      sections.push({ heading: "", text, start: { unit: "page", number } });
    }
    if (characters === 0) throw new Error("it has no text layer; run it through OCR first");
    return sections;
  } finally {
    await task.destroy();
  }
}
