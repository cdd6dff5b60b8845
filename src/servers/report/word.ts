import {
  Document,
  ExternalHyperlink,
  Footer,
  HeadingLevel,
  type IParagraphStyleOptions,
  type IRunOptions,
  Packer,
  PageNumber,
  Paragraph,
  Tab,
  Table,
  TableBorders,
  TableCell,
  TableRow,
  TextRun,
} from "docx";
import { type Block, blocksOf, followsNumbers, type Grid, leadsOn, type Run } from "./blocks.js";
import { type Figure, type Report, WORDS, type Words } from "./document.js";
import { OfficeFile, xmlSafe } from "./office.js";
import { AMBER, BLUE, CARD, CAUTION, GRID, INK, MUTED, NAVY } from "./palette.js";
import { fit, inRows, MARGIN, paperFor } from "./paper.js";
import { columnLabel, textWidth } from "./table.js";
import { addCharts } from "./word-charts.js";

// Word measures lengths in twentieths of a point, fonts in halves, and lines in eighths.
const twips = (points: number) => Math.round(points * 20);
const line = (points: number, color: string, space = 0) => ({
  style: "single" as const,
  size: points * 8,
  color,
  space,
});
const HEADINGS = [HeadingLevel.HEADING_1, HeadingLevel.HEADING_2, HeadingLevel.HEADING_3];

interface Page {
  words: Words;
  /** The width between the margins, in points. */
  room: number;
  landscape: boolean;
}

function look(size: number, color: string, before: number, after: number, bold = false) {
  return {
    run: { size: size * 2, color, bold },
    paragraph: { spacing: { before: twips(before), after: twips(after) } },
  };
}

function style(
  id: string,
  { run, paragraph }: ReturnType<typeof look>,
  more: IParagraphStyleOptions["paragraph"] = {},
) {
  return { id, name: id, basedOn: "Normal", run, paragraph: { ...paragraph, ...more } };
}

const STYLES = {
  default: {
    document: {
      run: {
        font: { ascii: "Calibri", hAnsi: "Calibri", eastAsia: "Microsoft YaHei" },
        size: 21,
        color: INK,
      },
      paragraph: { spacing: { after: twips(6) } },
    },
    title: look(24, NAVY, 0, 2, true),
    heading1: look(14, NAVY, 16, 6, true),
    heading2: look(11.5, NAVY, 10, 4, true),
    heading3: look(10.5, NAVY, 8, 4, true),
  },
  paragraphStyles: [
    { id: "Normal", name: "Normal", quickFormat: true },
    style("Date", look(9, BLUE, 0, 2, true), { border: { top: line(3, NAVY, 14) } }),
    style("Subtitle", look(12, MUTED, 0, 14), { border: { bottom: line(0.5, GRID, 10) } }),
    style("Cell", look(9, INK, 0, 0)),
    style("Chart", look(9, INK, 0, 8)),
    style("Note", look(8.5, MUTED, 2, 6)),
    style("Caution", look(9, INK, 4, 6), { shading: { fill: CAUTION }, border: { left: line(2, AMBER, 6) } }),
    style("Code", look(9, INK, 4, 6), { shading: { fill: CARD } }),
  ],
};

/** The same report always gives the same bytes. */
export async function toDocx(report: Report): Promise<Buffer> {
  const { title, subtitle = "", dateline, language, figures } = report;
  const blocks = blocksOf(report);
  const page = { words: WORDS[language], ...paperFor(blocks) };
  const margin = twips(MARGIN);
  const levels = Array.from({ length: 9 }, (_, level) => ({
    level,
    format: "bullet" as const,
    text: "•",
    style: { paragraph: { indent: { left: twips(18 * (level + 1)), hanging: twips(14) } } },
  }));
  const document = new Document({
    title: xmlSafe(title),
    creator: "Cadre",
    lastModifiedBy: "Cadre",
    styles: STYLES,
    numbering: { config: [{ reference: "bullets", levels }] },
    sections: [
      {
        properties: {
          page: {
            size: { orientation: page.landscape ? "landscape" : "portrait" },
            margin: { top: margin, right: margin, bottom: margin + 160, left: margin, footer: margin / 2 },
          },
        },
        footers: { default: footer(title, page) },
        children: [
          new Paragraph({ style: "Date", children: inline([{ text: dateline }]) }),
          new Paragraph({ heading: HeadingLevel.TITLE, children: inline([{ text: title }]) }),
          new Paragraph({ style: "Subtitle", children: inline([{ text: subtitle }]) }),
          ...inRows(figures).flatMap((row) => [cards(row, page), gap()]),
          ...blocks.flatMap((block, at) => laidOut(block, leadsOn(block, blocks[at + 1]), page)),
        ],
      },
    ],
  });
  const file = await OfficeFile.open(await Packer.toBuffer(document));
  await makeRepeatable(file, report.date);
  await addCharts(file, report, page.room, page.landscape ? 400 : 640);
  return file.bytes();
}

/** The library stamps a file with the time, and gives each link a random id. */
async function makeRepeatable(file: OfficeFile, date: string): Promise<void> {
  await file.edit("docProps/core.xml", (xml) => xml.replace(/(?<=W3CDTF">)[^<]+/g, `${date}T00:00:00Z`));
  const ids = new Map<string, string>();
  const renumber = (id: string) => {
    if (!ids.has(id)) ids.set(id, `link${ids.size}`);
    return ids.get(id) ?? id;
  };
  for (const path of ["word/document.xml", "word/_rels/document.xml.rels"]) {
    await file.edit(path, (xml) => xml.replace(/(?<=[ :][iI]d=")rId[\w-]{21}(?=")/g, renumber));
  }
}

function footer(title: string, { words, room }: Page): Footer {
  const numbers = words.page(`\0${PageNumber.CURRENT}\0`, `\0${PageNumber.TOTAL_PAGES}\0`).split("\0");
  const children = [
    ...inline([{ text: title }]),
    new TextRun({ children: [new Tab()] }),
    ...numbers.filter(Boolean).map((part) => new TextRun({ children: [part] })),
  ];
  return new Footer({
    children: [
      new Paragraph({ style: "Note", tabStops: [{ type: "right", position: twips(room) }], children }),
    ],
  });
}

/** Word would join two tables that have no paragraph between them. */
const gap = () => new Paragraph({ spacing: { after: 0, line: twips(6), lineRule: "exact" } });

function inline(runs: Run[], base: IRunOptions = {}): (TextRun | ExternalHyperlink)[] {
  return runs.flatMap(({ text, bold, italic, strike, code, link }): (TextRun | ExternalHyperlink)[] => {
    const marks = {
      ...base,
      ...(bold && { bold }),
      ...(italic && { italics: true }),
      ...(strike && { strike }),
      ...(code && { font: "Consolas" }),
      ...(link && { color: BLUE }),
    };
    const lines = xmlSafe(text).split(/\r?\n/);
    const children = lines.map((text, at) => new TextRun({ ...marks, text, break: at > 0 ? 1 : 0 }));
    return link ? [new ExternalHyperlink({ link: xmlSafe(link), children })] : children;
  });
}

function laidOut(block: Block, keepNext: boolean, page: Page): (Paragraph | Table)[] {
  switch (block.type) {
    case "heading":
      return [
        new Paragraph({
          heading: HEADINGS[Math.min(block.level, 3) - 1],
          keepNext,
          children: inline(block.runs),
        }),
      ];
    case "rule":
      return [new Paragraph({ border: { bottom: line(0.5, GRID) } })];
    case "table":
      return [table(block, page), gap()];
    case "chart":
      return [new Paragraph({ style: "Chart" })];
    case "paragraph": {
      const { runs, depth = 0, marker } = block;
      const style = { body: undefined, note: "Note", caution: "Caution", code: "Code" }[block.style];
      const children = inline(runs);
      if (depth === 0) return [new Paragraph({ style, keepNext, children })];
      const level = Math.min(depth, 9) - 1;
      const item = { style, spacing: { after: twips(3) } };
      if (marker === "bullet")
        return [new Paragraph({ ...item, numbering: { reference: "bullets", level }, children })];
      const number = marker === undefined ? [] : [new TextRun({ children: [`${marker}.`, new Tab()] })];
      const indent = { left: twips(18 * (level + 1)), hanging: number.length * twips(16) };
      return [new Paragraph({ ...item, indent, children: [...number, ...children] })];
    }
  }
}

function fixedTable(
  widths: number[],
  rows: TableRow[],
  borders: object,
  across: number,
  down: number,
): Table {
  return new Table({
    rows,
    layout: "fixed",
    width: { type: "dxa", size: twips(widths.reduce((a, b) => a + b, 0)) },
    columnWidths: widths.map(twips),
    borders: { ...TableBorders.NONE, ...borders },
    margins: { left: twips(across), right: twips(across), top: twips(down), bottom: twips(down) },
  });
}

function cards(figures: Figure[], { room }: Page): Table {
  const width = room / figures.length;
  const letters = Math.max(...figures.map(({ column, value }) => textWidth(column.show(value))));
  const size = Math.floor(2 * Math.max(9, Math.min(16, (width - 26) / (0.6 * letters))));
  const children = figures.map(({ column, value }) => {
    const label = inline([{ text: columnLabel(column.name) }], { color: MUTED });
    const shown = inline([{ text: column.show(value) }], { size, bold: true, color: NAVY });
    const lines = [label, shown].map((children) => new Paragraph({ style: "Cell", children }));
    return new TableCell({ shading: { fill: CARD }, children: lines });
  });
  const widths = figures.map(() => width);
  return fixedTable(widths, [new TableRow({ children })], { insideVertical: line(6, "#ffffff") }, 10, 8);
}

function table(grid: Grid, { room }: Page): Table {
  const { size, widths } = fit(grid, room);
  const rows = grid.rows.map((cells, index) => {
    const isHead = index === 0;
    const children = cells.map((runs, at) => {
      const text = new Paragraph({
        style: "Cell",
        alignment: grid.rightAligned[at] ? "right" : "left",
        ...(followsNumbers(grid, at) && { indent: { left: twips(size) } }),
        keepNext: index < 2 && index < grid.rows.length - 1,
        children: inline(runs, { size: size * 2, ...(isHead && { bold: true, color: NAVY }) }),
      });
      const head = { verticalAlign: "bottom" as const, borders: { bottom: line(1, NAVY) } };
      return new TableCell({ children: [text], ...(isHead && head) });
    });
    // Word cuts off a row that may not break and is taller than a page.
    const cantSplit = cells.every((runs) => runs.every(({ text }) => text.length < 300));
    return new TableRow({ children, cantSplit, ...(isHead && { tableHeader: true }) });
  });
  return fixedTable(
    widths,
    rows,
    { insideHorizontal: line(0.5, GRID), bottom: line(0.5, GRID) },
    size / 2,
    3.5,
  );
}
