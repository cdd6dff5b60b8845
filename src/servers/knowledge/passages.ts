import type { Section } from "./formats.js";

export interface Passage {
  /** Such as "lines 4-9", "page 2" or "paragraph 7". */
  place: string;
  heading: string;
  text: string;
}

/** About 200 tokens of English, which small embedding models read whole. */
const MAX_LENGTH = 900;

/** Where a passage may end, best first: a paragraph, a sentence, a line, a word. */
const BREAKS = [/\n\s*\n/g, /[.!?]\s|[。！？]/g, /\n/g, /[\s，；、]/g];

/** Cuts a section into passages that together hold all of its text, once. */
export function splitSection({ heading, text, start }: Section): Passage[] {
  const passages: Passage[] = [];
  let line = start.number;
  for (let offset = 0; offset < text.length; ) {
    const piece = nextPiece(text, offset);
    const trimmed = piece.trim();
    if (trimmed) {
      const first = line + countBreaks(piece.slice(0, piece.indexOf(trimmed)));
      const place =
        start.unit === "page"
          ? `page ${start.number}`
          : range(start.unit, first, first + countBreaks(trimmed));
      passages.push({ place, heading, text: trimmed });
    }
    line += countBreaks(piece);
    offset += piece.length;
  }
  return passages;
}

function nextPiece(text: string, offset: number): string {
  const window = text.slice(offset, offset + MAX_LENGTH);
  if (offset + MAX_LENGTH >= text.length) return window;
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (last && last.index > MAX_LENGTH / 3) return window.slice(0, last.index + last[0].length);
  }
  return window.replace(/[\uD800-\uDBFF]$/, "");
}

function countBreaks(text: string): number {
  return text.split("\n").length - 1;
}

function range(unit: string, first: number, last: number): string {
  return first === last ? `${unit} ${first}` : `${unit}s ${first}-${last}`;
}

/** What a model is shown of a passage. The heading often holds the subject that the text only implies. */
export function withHeading({ heading, text }: Pick<Passage, "heading" | "text">): string {
  return heading ? `${heading}\n${text}` : text;
}
