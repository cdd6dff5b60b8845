import { createRequire } from "node:module";
import { type Font, openSync } from "fontkit";

const require = createRequire(import.meta.url);

const NOTO = "@fontsource-variable/noto-sans-sc";
export const LATIN = "Roboto";

/** Noto Sans SC comes in a hundred files, each with some of its characters. The commonest are in the last. */
const SLICES = Object.entries(require(`${NOTO}/unicode.json`) as Record<string, string>)
  .reverse()
  .map(([name, list]) => ({
    name: name.replace(/[[\]]/g, ""),
    ranges: list.split(",").map((range) =>
      range
        .slice(2)
        .split("-")
        .map((hex) => Number.parseInt(hex, 16)),
    ),
  }));

const open = (path: string) => openSync(require.resolve(path)) as Font;
const roboto = (face: string) => open(`pdfmake/fonts/Roboto/Roboto-${face}.ttf`);

type Family = Record<"normal" | "bold" | "italics" | "bolditalics", [Font]>;

/** The fonts of one PDF. A file is opened when a character first needs it. */
export class Fonts {
  /** By name, as pdfmake takes them. */
  readonly families: Record<string, Family> = {
    [LATIN]: {
      normal: [roboto("Regular")],
      bold: [roboto("Medium")],
      italics: [roboto("Italic")],
      bolditalics: [roboto("MediumItalic")],
    },
  };
  /** The characters that no font has. */
  readonly missing = new Set<string>();
  private readonly chosen = new Map<string, string | undefined>();

  /** Cuts text into pieces of one font each. A character that no font has becomes its code point. */
  split(text: string): { text: string; font: string }[] {
    const pieces: { text: string; font: string }[] = [];
    const visible = text.normalize().replace(/[^\P{Cc}\n\t]|\p{Default_Ignorable_Code_Point}/gu, "");
    for (const character of visible.replace(/[^\S\n \u3000]/g, (space) =>
      space === "\t" ? "    " : "\u00a0",
    )) {
      const point = character.codePointAt(0) ?? 0;
      if (!this.chosen.has(character)) this.chosen.set(character, this.familyFor(point));
      const family = this.chosen.get(character);
      if (!family) this.missing.add(character);
      const shown = family ? character : `[U+${point.toString(16).toUpperCase().padStart(4, "0")}]`;
      const last = pieces.at(-1);
      if (last?.font === (family ?? LATIN)) last.text += shown;
      else pieces.push({ text: shown, font: family ?? LATIN });
    }
    return pieces;
  }

  /** The width of a piece, as a multiple of the font's size. */
  widthOf({ text, font }: { text: string; font: string }): number {
    const face = this.families[font]?.normal[0];
    return face ? face.layout(text).advanceWidth / face.unitsPerEm : 0;
  }

  private familyFor(point: number): string | undefined {
    if (point < 128 || this.families[LATIN]?.normal[0].hasGlyphForCodePoint(point)) return LATIN;
    return SLICES.find(
      ({ name, ranges }) =>
        ranges.some(([from = 0, to = from]) => from <= point && point <= to) &&
        this.slice(name).normal[0].hasGlyphForCodePoint(point),
    )?.name;
  }

  private slice(name: string): Family {
    const known = this.families[name];
    if (known) return known;
    const file = open(`${NOTO}/files/noto-sans-sc-${name}-wght-normal.woff2`);
    const weight = (wght: number): [Font] => [
      Object.defineProperties(file.getVariation({ wght }), {
        // PDFKit takes fonts of one name for the same font.
        postscriptName: { value: `NotoSansSC-${name}-${wght}` },
        // These are Roboto's, so that a Chinese word does not move the line that it stands in.
        ascent: { value: 0.928 * file.unitsPerEm },
        descent: { value: -0.244 * file.unitsPerEm },
      }),
    ];
    const [normal, bold] = [weight(400), weight(600)];
    this.families[name] = { normal, bold, italics: normal, bolditalics: bold };
    return this.slice(name);
  }
}
