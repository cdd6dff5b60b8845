import { createRequire } from "node:module";
import {
  type Block,
  blocksOf,
  followsNumbers,
  type Grid,
  leadsOn,
  type Paragraph,
  type Run,
  signOf,
} from "./blocks.js";
import { draw, type Shape, tagOf, WIDTH } from "./charts.js";
import { type Chart, type Report, WORDS, type Words } from "./document.js";
import { Fonts, LATIN } from "./fonts.js";
import { escaped } from "./markup.js";
import { AMBER, BLUE, CARD, CAUTION, GRID, INK, MUTED, NAVY, seriesColour } from "./palette.js";
import { fit, inRows, MARGIN, paperFor } from "./paper.js";
import { columnLabel, textWidth } from "./table.js";

/** An element of pdfmake's document definition. */
type Content = Record<string, unknown>;

// The library's published types would bring a browser's globals into every file, so its few calls are typed here.
const pdfmake: {
  setUrlAccessPolicy(allows: () => boolean): void;
  setLocalAccessPolicy(allows: () => boolean): void;
  setFonts(families: Fonts["families"]): void;
  createPdf(definition: Content): { getBuffer(): Promise<Buffer> };
} = createRequire(import.meta.url)("pdfmake");

// Nothing in a report may make the library read a file or fetch an address.
pdfmake.setUrlAccessPolicy(() => false);
pdfmake.setLocalAccessPolicy(() => false);

interface Page {
  fonts: Fonts;
  words: Words;
  /** The width between the margins. */
  room: number;
  landscape: boolean;
}

/** The same report always gives the same bytes. `missing` lists the characters that could not be drawn. */
export async function toPdf(report: Report): Promise<{ bytes: Buffer; missing: string[] }> {
  const blocks = blocksOf(report);
  const page = { fonts: new Fonts(), words: WORDS[report.language], ...paperFor(blocks) };
  const { fonts, words, room } = page;
  const content = [...opening(report, page), ...keptTogether(blocks, page)];
  if (fonts.missing.size > 0)
    content.push(paragraph({ type: "paragraph", style: "note", runs: [{ text: words.unprintable }] }, page));
  // The footer is made once the fonts are fixed, so its characters are looked up now.
  fonts.split(words.page("", ""));
  pdfmake.setFonts(fonts.families);
  const document = pdfmake.createPdf({
    info: { title: report.title, creator: "Cadre", creationDate: new Date(report.date) },
    language: report.language,
    pageSize: "A4",
    pageOrientation: page.landscape ? "landscape" : "portrait",
    pageMargins: [MARGIN, MARGIN, MARGIN, MARGIN + 8],
    defaultStyle: { font: LATIN, fontSize: 10, lineHeight: 1.25, color: INK },
    content,
    footer: (number: number, count: number) => ({
      columns: [
        { text: fonts.split(report.title), width: room - 110 },
        { text: fonts.split(words.page(String(number), String(count))), alignment: "right" },
      ],
      margin: [MARGIN, 20, MARGIN, 0],
      fontSize: 8,
      color: MUTED,
    }),
  });
  return { bytes: await document.getBuffer(), missing: [...fonts.missing] };
}

function rule(room: number, lineWidth: number, lineColor: string, below: number): Content {
  return {
    canvas: [{ type: "line", x1: 0, y1: 0, x2: room, y2: 0, lineWidth, lineColor }],
    marginBottom: below,
  };
}

function opening({ title, subtitle, dateline, figures }: Report, { fonts, room }: Page): Content[] {
  const cards = inRows(figures).map((row): Content => {
    const width = room / row.length - 26;
    const letters = Math.max(...row.map(({ column, value }) => textWidth(column.show(value))));
    const fontSize = Math.max(9, Math.min(16, width / (0.6 * letters)));
    const cells = row.map(({ column, value }) => [
      { text: fonts.split(columnLabel(column.name)), fontSize: 8.5, color: MUTED },
      { text: fonts.split(column.show(value)), fontSize, bold: true, color: NAVY, lineHeight: 1 },
    ]);
    const layout: Content = {
      ...padded(10, 9),
      vLineWidth: (at: number) => (at === 0 || at === row.length ? 0 : 8),
      vLineColor: "white",
      fillColor: CARD,
    };
    return { table: { widths: row.map(() => "*"), body: [cells] }, layout, marginBottom: 8 };
  });
  return [
    rule(room, 3, NAVY, 16),
    { text: fonts.split(dateline), fontSize: 9, bold: true, color: BLUE },
    {
      text: fonts.split(title),
      fontSize: 24,
      bold: true,
      color: NAVY,
      lineHeight: 1.1,
      margin: [0, 3, 0, 3],
    },
    { text: fonts.split(subtitle ?? ""), fontSize: 12, color: MUTED, marginBottom: 10 },
    rule(room, 0.5, GRID, 14),
    ...cards,
  ];
}

const padded = (across: number, down: number): Content => ({
  hLineWidth: () => 0,
  vLineWidth: () => 0,
  paddingLeft: () => across,
  paddingRight: () => across,
  paddingTop: () => down,
  paddingBottom: () => down,
});

/** Headings and leading lines move to the next page with what they introduce. */
function keptTogether(blocks: Block[], page: Page): Content[] {
  const content: Content[] = [];
  let lead: Content[] = [];
  for (const [at, block] of blocks.entries()) {
    const own = laidOut(block, page);
    // The library drops whatever an unbreakable stack holds beyond one page, so a lead stays short.
    if (leadsOn(block, blocks[at + 1]) && lead.length < 3) {
      lead.push(own);
      continue;
    }
    if (lead.length === 0) content.push(own);
    else {
      // The library cannot keep a heading with just the start of what follows. So the stack asks for room
      // below itself, and a negative margin gives that room back.
      const room =
        block.type === "chart" ? drawingOf(block.chart, page).height + 35 : block.type === "table" ? 70 : 30;
      const spacer = { canvas: [{ type: "rect", x: 0, y: 0, w: 0, h: room, strokeOpacity: 0 }] };
      content.push({ stack: [...lead, spacer], unbreakable: true, marginBottom: -room }, own);
    }
    lead = [];
  }
  return [...content, ...lead];
}

function laidOut(block: Block, page: Page): Content {
  switch (block.type) {
    case "heading":
      return heading(block, page);
    case "paragraph":
      return paragraph(block, page);
    case "table":
      return table(block, page);
    case "chart":
      return chart(block.chart, page);
    case "rule":
      return { stack: [rule(page.room, 0.5, GRID, 10)], marginTop: 8 };
  }
}

function inline(runs: Run[], { fonts }: Page): Content[] {
  return runs.flatMap(({ text, bold, italic, strike, code, link }) =>
    fonts.split(text).map((piece) => ({
      ...piece,
      ...(bold && { bold }),
      ...(italic && { italics: true }),
      ...(strike && { decoration: "lineThrough" }),
      ...(code && { background: CARD }),
      ...(link && { link, color: BLUE }),
    })),
  );
}

function heading({ level, runs }: Extract<Block, { type: "heading" }>, page: Page): Content {
  const [fontSize, above] = level === 1 ? [14, 16] : [11, 10];
  return { text: inline(runs, page), fontSize, bold: true, color: NAVY, margin: [0, above, 0, 4] };
}

function paragraph({ runs, style, depth = 0, marker }: Paragraph, page: Page): Content {
  const text = inline(runs, page);
  if (style === "note") return { text, fontSize: 8.5, color: MUTED, marginBottom: 6 };
  const indent = 18 * Math.min(depth, 8);
  const width = page.room - indent - 22;
  const layout = {
    ...padded(10, 5),
    vLineWidth: (at: number) => (at === 0 && style === "caution" ? 2 : 0),
    vLineColor: AMBER,
    fillColor: style === "caution" ? CAUTION : CARD,
  };
  const body: Content =
    style === "body"
      ? { text }
      : { table: { widths: [width], body: [[{ text, fontSize: 9, preserveLeadingSpaces: true }]] }, layout };
  if (depth === 0) return { stack: [body], marginBottom: 7 };
  const columns = [
    { text: signOf(marker), width: indent - 6, alignment: "right", color: BLUE, noWrap: true },
    { stack: [body], width: page.room - indent },
  ];
  return { columns, columnGap: 6, marginBottom: 3 };
}

function table(grid: Grid, page: Page): Content {
  const { size, widths } = fit(grid, page.room);
  const padding = size / 2;
  const body = grid.rows.map((row, index) =>
    row.map((runs, at) => ({
      text: inline(runs, page),
      alignment: grid.rightAligned[at] ? "right" : "left",
      marginLeft: followsNumbers(grid, at) ? size : 0,
      ...(index === 0 && { bold: true, color: NAVY, verticalAlignment: "bottom" }),
    })),
  );
  // The library drops a row that may not break and is taller than a page.
  const isTall = (runs: Run[], at: number) =>
    runs.reduce(
      (lines, { text }) => lines + text.split("\n").length + (textWidth(text) * size) / (widths[at] ?? 1),
      0,
    ) > 25;
  const dontBreakRows = !grid.rows.some((row) => row.some(isTall));
  return {
    table: {
      headerRows: 1,
      keepWithHeaderRows: dontBreakRows && body.length > 1 ? 1 : 0,
      dontBreakRows,
      widths: widths.map((width) => width - 2 * padding),
      body,
    },
    layout: {
      ...padded(padding, 4),
      hLineWidth: (at: number) => (at === 0 ? 0 : at === 1 ? 1 : 0.5),
      hLineColor: (at: number) => (at === 1 ? NAVY : GRID),
    },
    fontSize: size,
    lineHeight: 1.1,
    marginBottom: 8,
  };
}

/** The library puts spaces between the spans of one text, so the piece in each font is placed by itself. */
function svgText({ attributes, content }: Shape, fonts: Fonts): string {
  const { x, "text-anchor": anchor, ...rest } = attributes;
  const pieces = fonts.split(content.replace(/\s+/g, " "));
  const size = Number(rest["font-size"]);
  const widths = pieces.map((piece) => fonts.widthOf(piece) * size);
  const upTo = (end: number) => widths.slice(0, end).reduce((a, b) => a + b, 0);
  const left = Number(x) - upTo(pieces.length) * (anchor === "end" ? 1 : anchor === "middle" ? 0.5 : 0);
  const placed = pieces.map(({ text, font }, at) => {
    // SVG drops the spaces that a text begins with.
    const start = left + upTo(at + 1) - fonts.widthOf({ text: text.trimStart(), font }) * size;
    return `${tagOf("text", { ...rest, x: start, "font-family": font })}${escaped(text.trim())}</text>`;
  });
  return placed.join("");
}

/** A chart's shapes, and the size at which they fit a page under a heading. */
function drawingOf(plotted: Chart, { words, room, landscape }: Page) {
  const { height, shapes } = draw(plotted, words);
  const scale = Math.min(room / WIDTH, 0.8, (landscape ? 300 : 540) / height);
  return { shapes, viewBox: `0 0 ${WIDTH} ${height}`, width: WIDTH * scale, height: height * scale };
}

function chart(plotted: Chart, page: Page): Content {
  const { fonts } = page;
  const { shapes, viewBox, width, height } = drawingOf(plotted, page);
  const drawn = shapes.map((shape) =>
    shape.name === "text" ? svgText(shape, fonts) : `${tagOf(shape.name, shape.attributes)}</${shape.name}>`,
  );
  const keys = plotted.series.flatMap(({ column }, at) => [
    ...(plotted.type === "pie"
      ? []
      : fonts.split("■ ").map((piece) => ({ ...piece, color: seriesColour(at) }))),
    ...fonts.split(`${columnLabel(column.name)}     `),
  ]);

  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="${viewBox}">${drawn.join("")}</svg>`;
  return {
    stack: [
      { text: keys, fontSize: 8.5, bold: true, marginBottom: 5 },
      { svg, width, height },
    ],
    unbreakable: true,
    margin: [0, 2, 0, 10],
  };
}
