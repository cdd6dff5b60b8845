import { cpSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import JSZip from "jszip";
import { PDFDocument } from "pdf-lib";
import { describe, expect, it } from "vitest";
import { splitSection } from "../../src/servers/knowledge/passages.js";
import { filesOf, library } from "./knowledge-workspace.js";

async function pdf(...pages: string[]) {
  const document = await PDFDocument.create();
  for (const text of pages) document.addPage().drawText(text, { x: 20, y: 700, size: 10 });
  return document.save();
}

function word(body: string) {
  const xmlns = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
  return new JSZip()
    .file("word/document.xml", `<w:document ${xmlns}><w:body>${body}</w:body></w:document>`)
    .generateAsync({ type: "uint8array", compression: "DEFLATE", compressionOptions: { level: 1 } });
}

const paragraph = (text: string, style = "Normal") =>
  `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;

describe("formats", () => {
  it("gives each format's passage with its file, place and heading", async () => {
    const { search } = await library({
      "a.md": "---\ntitle: x\n---\n# Animals\n\n## Rivers\n\n```\n# no heading\n```\nOtters swim.\n",
      "deep/b.TXT": "\n\nBadgers dig.\n",
      "c.html": "<script>hidden</script><h1>Birds</h1><p>First.</p><h2>Tall</h2><p>Herons &amp; cranes.</p>",
      "d.pdf": await pdf("Cover", "Lynxes climb."),
      "e.docx": await word(paragraph("Moor", "Heading1") + paragraph("Adders bask.")),
    });
    const first = async (query: string) => (await search(query)).passages[0];
    expect(await first("otter")).toMatchObject({
      file: "data/documents/a.md",
      place: "lines 6-11",
      heading: "Animals > Rivers",
    });
    expect(await first("badger")).toMatchObject({ file: "data/documents/deep/b.TXT", place: "line 3" });
    expect(await first("heron")).toMatchObject({
      place: "paragraph 4",
      heading: "Birds > Tall",
      text: "Herons & cranes.",
    });
    expect(await first("lynxes")).toMatchObject({ place: "page 2", text: "Lynxes climb." });
    expect(await first("adder")).toMatchObject({ place: "paragraph 2", heading: "Moor" });
    expect(await first("hidden")).toBeUndefined();
  });

  it("reads a file the same with a BOM, CRLF or UTF-16", async () => {
    const text = "# Café\n\nOpen late.\n";
    const { search } = await library({
      "clean.md": text,
      "windows.md": `\uFEFF${text.replaceAll("\n", "\r\n")}`,
      "wide.md": Buffer.from(`\uFEFF${text}`, "utf16le"),
      "old.html": Buffer.from('<meta charset="windows-1252"><h1>Café</h1><p>Open late.</p>', "latin1"),
    });
    const { passages } = await search("cafe");
    expect(passages.map(({ heading }: any) => heading)).toEqual(Array(4).fill("Café"));
    expect(passages.filter((passage: any) => passage.text === text.trim())).toHaveLength(3);
  });

  it("keeps a heading that has nothing under it", async () => {
    const { search } = await library({
      "a.html": "<h1>Notices</h1><h2>Closed on Friday</h2><h2>Parking</h2><p>Use the yard.</p>",
      "b.md": "# Notices\n## Closed on Friday\n## Parking\nUse the yard.",
    });
    expect(filesOf(await search("friday")).sort()).toEqual(["a.html", "b.md"]);
    expect((await search("notices")).passages).toHaveLength(4);
  });

  it("answers from the starter company's documents", async () => {
    const { search, path } = await library({});
    cpSync("data/documents", path(""), { recursive: true });
    const found = await search("express parcel");
    expect(found.skipped).toEqual([]);
    expect(found.passages[0].text).toContain("Express parcel | 13:00 | 1 working day");
    expect((await search("耳机保修多久？")).passages[0].text).toContain("十八个月");
  });

  it("cuts any text into short passages that hold all of it, at the lines they state", () => {
    const unit = fc.constantFrom("word ", "End. ", "\n", "\n\n", "句子。", "😀".repeat(99), "x".repeat(301));
    const property = fc.property(fc.string({ unit, maxLength: 200, size: "max" }), (text) => {
      const passages = splitSection({ heading: "", text, start: { unit: "line", number: 1 } });
      const joined = passages.map((passage) => passage.text).join("");
      expect(joined.replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
      const lines = text.split("\n");
      for (const passage of passages) {
        const [first, last = first] = passage.place.match(/\d+/g)!.map(Number);
        expect(lines.slice(first - 1, last).join("\n")).toContain(passage.text);
        expect(passage.text.length).toBeLessThanOrEqual(900);
        expect(passage.text).not.toMatch(/\p{Surrogate}/u);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("a document that cannot be read", () => {
  it("is named and skipped, and the rest are indexed", async () => {
    const bad: Record<string, [string | Uint8Array, RegExp]> = {
      "big.txt": ["otter ".repeat(200_000), /larger than 1 MB.*KNOWLEDGE_MAX_MB/],
      "broken.pdf": ["%PDF-1.7 otter", /damaged.*PDF/],
      "scan.pdf": [await pdf(""), /OCR/],
      "broken.docx": ["otter", /not a Word file/],
      "swollen.docx": [await word(" ".repeat(51e6)), /unpacks to more than 50 MB/],
      "dense.docx": [await word("<w:p/>".repeat(500_001)), /500000 XML tags/],
      "long.md": ["#\n".repeat(200_001), /more than 200000 lines/],
      "latin.txt": [Buffer.from("otter café au lait", "latin1"), /save it as UTF-8/],
      "nested.html": [`${"<div>".repeat(150_000)}otter`, /nested more than/],
      "empty.md": ["", /no text/],
      "photo.png": ["otter", /format is not read/],
    };
    const documents = Object.fromEntries(Object.entries(bad).map(([file, [content]]) => [file, content]));
    const { search, path } = await library(
      { ...documents, "good.txt": "otter", ".hidden.txt": "otter", "~$lock.docx": "otter" },
      { KNOWLEDGE_MAX_MB: "1" },
    );
    symlinkSync(path("good.txt"), path("link.txt"));
    bad["link.txt"] = ["", /is a link/];

    for (const found of [await search("otter"), await search("otter")]) {
      expect(filesOf(found)).toEqual(["good.txt"]);
      expect(found).toMatchObject({ documents: 1, skippedCount: 12 });
      for (const [file, [, reason]] of Object.entries(bad)) {
        const skipped = found.skipped.find((entry: any) => entry.file === `data/documents/${file}`);
        expect.soft(skipped?.reason, file).toMatch(reason);
      }
    }
  });

  it("is indexed once mended, and loses its old passages once broken", async () => {
    const { search, write } = await library({ "a.txt": "\0\0\0" });
    expect((await search("otter")).skippedCount).toBe(1);
    write("a.txt", "otter");
    expect(await search("otter")).toMatchObject({ passages: [{ text: "otter" }], skipped: [] });
    write("a.txt", "otter\0");
    expect(await search("otter")).toMatchObject({ passages: [], skippedCount: 1 });
  });

  it("does not crowd a search's reply, however many there are", async () => {
    const { search, ask } = await library(
      Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`${n}.png`, "x"])),
    );
    expect((await search("x")).skipped).toHaveLength(20);
    expect((await ask("index")).skipped).toHaveLength(30);
  });
});
