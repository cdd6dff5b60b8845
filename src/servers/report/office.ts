import { posix } from "node:path";
import JSZip from "jszip";

/** Text without the control characters that XML forbids, which would make Word or Excel refuse the file. */
export const xmlSafe = (text: string): string => text.replace(/[^\P{Cc}\t\n\r]|[\p{Cs}\ufffe\uffff]/gu, "");

/** Excel's code for the format that `numbers` writes. Its separators follow the reader's own settings. */
export function formatCode(numbers: Intl.NumberFormat): string {
  const parts = numbers.formatToParts(0).map(({ type, value }) => {
    if (type === "integer") return "#,##0";
    if (type === "decimal") return ".";
    if (type === "fraction") return "0".repeat(value.length);
    return type === "percentSign" ? "%" : `"${value}"`;
  });
  return parts.join("");
}

export const OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships";

/** A Word or Excel file, opened to add the parts that its library cannot write. */
export class OfficeFile {
  private readonly zip: JSZip;

  private constructor(zip: JSZip) {
    this.zip = zip;
  }

  static async open(bytes: Uint8Array): Promise<OfficeFile> {
    return new OfficeFile(await JSZip.loadAsync(bytes));
  }

  /** A part that does not exist yet is given to `change` as "". */
  async edit(path: string, change: (xml: string) => string): Promise<void> {
    this.zip.file(path, change((await this.zip.file(path)?.async("string")) ?? ""), { createFolders: false });
  }

  /** Adds the part at `path`, to which the part `from` can then refer by `id`. */
  async add(
    part: { from: string; id: string; relation: string; path: string; type: string },
    content: string | Buffer,
  ): Promise<void> {
    const { from, id, relation, path, type } = part;
    this.zip.file(path, content, { createFolders: false });
    await this.edit("[Content_Types].xml", (xml) =>
      appended(xml, `<Override PartName="/${path}" ContentType="${type}"/>`),
    );
    const target = posix.relative(posix.dirname(from), path);
    const entry = `<Relationship Id="${id}" Type="${OFFICE}/${relation}" Target="${target}"/>`;
    await this.edit(from.replace(/[^/]+$/, "_rels/$&.rels"), (xml) => {
      const entries = xml.match(/<Relationship [^>]*>/g) ?? [];
      return `<Relationships xmlns="${PACKAGE}">${entries.join("")}${entry}</Relationships>`;
    });
  }

  /** The parts carry no time of writing, so that a call which is sent twice gives the same bytes. */
  bytes(): Promise<Buffer> {
    for (const entry of Object.values(this.zip.files)) entry.date = new Date("2000-01-01");
    return this.zip.generateAsync({ type: "nodebuffer", compression: "DEFLATE" });
  }
}

/** `xml` with `child` as the last child of its root. */
export function appended(xml: string, child: string): string {
  const end = xml.lastIndexOf("</");
  return xml.slice(0, end) + child + xml.slice(end);
}
