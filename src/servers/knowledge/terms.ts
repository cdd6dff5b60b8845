const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]+/gu;

/**
 * The words of a text, for SQLite to stem and index. Chinese, Japanese and Korean become characters and
 * overlapping pairs: a dictionary such as Intl.Segmenter's cuts the same word differently from one sentence
 * to the next, and then a query misses it.
 */
export function words(text: string): string[] {
  const spaced = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(UNSPACED, (run) => {
      const characters = [...run];
      const pairs = characters.slice(1).map((character, index) => characters[index] + character);
      return ` ${[...characters, ...pairs].join(" ")} `;
    });
  return spaced.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

/** The distinct words of a text as FTS5 terms. Each is quoted, so nothing a user types is read as syntax. */
export function queryTerms(text: string): string[] {
  return [...new Set(words(text))].map((word) => `"${word}"`);
}
