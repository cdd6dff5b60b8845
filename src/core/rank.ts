import { words } from "../servers/knowledge/terms.js";

/** "Reports", "reported" and "reporting" are one term. */
export const termsOf = (text: string) =>
  new Set(words(text).map((word) => word.replace(/(?<=^[a-z]{3,})(ing|ed|es|e|s)$/, "")));

/** Each text's score for a query, by BM25 with each term counted once. One that shares no term scores 0. */
export function scores(texts: string[], query: string): number[] {
  const wanted = termsOf(query);
  const holders = new Map<string, number>();
  const matches = texts.map((text) => {
    const terms = termsOf(text);
    const shared = [...terms].filter((term) => wanted.has(term));
    for (const term of shared) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { shared, size: terms.size };
  });
  const usualSize = matches.reduce((sum, { size }) => sum + size, 0) / matches.length || 1;
  const rarity = (term: string) => Math.log((texts.length + 1) / ((holders.get(term) ?? 0) + 0.5));
  return matches.map(
    ({ shared, size }) =>
      shared.reduce((sum, term) => sum + rarity(term), 0) / (1.3 + (0.9 * size) / usualSize),
  );
}

/** The items, best first. Those that score the same keep their order. */
export const ranked = <T>(items: T[], points: number[]): T[] =>
  items
    .map((item, index) => ({ item, score: points[index] ?? 0 }))
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
