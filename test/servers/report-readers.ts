import { readFileSync } from "node:fs";
import { DomUtils, parseDocument } from "htmlparser2";
import JSZip from "jszip";
import mammoth from "mammoth";
import { getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";

/** The text of each page, with all spaces taken out, since a PDF has only positions. */
export async function pdfPages(path: string): Promise<string[]> {
  const pdf = await getDocument({ data: new Uint8Array(readFileSync(path)), verbosity: 0 }).promise;
  const pages = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    pages.push(squeezed(items.map((item: any) => item.str).join("")));
  }
  await pdf.destroy();
  return pages;
}

export const squeezed = (text: string) => text.replace(/\s/g, "");

export const textsIn = (html: string, names: string) =>
  DomUtils.findAll(({ name }) => names.split("|").includes(name), parseDocument(html).children).map(
    DomUtils.textContent,
  );

export const wordHtml = async (path: string) => (await mammoth.convertToHtml({ path })).value;

/** The parts of a Word or Excel file whose names match, joined. */
export async function partsOf(path: string, names: RegExp): Promise<string> {
  const zip = await JSZip.loadAsync(readFileSync(path));
  return (await Promise.all(zip.file(names).map((part) => part.async("string")))).join("\n");
}
