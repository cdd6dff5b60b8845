import type { Json } from "../core/json.js";

/**
 * The data that reports in words cite. A text cannot be held weakly, so each report is kept only for as long as
 * something says that it holds it.
 */
export class Citations {
  private readonly byWords = new Map<Json, { cited: Json[]; holders: number }>();
  private readonly byHolder = new Map<string, Set<Json>>();

  of(words: Json): Json[] | undefined {
    return this.byWords.get(words)?.cited;
  }

  hold(holder: string, reports: [words: Json, cited: Json[]][]): void {
    for (const [words, cited] of reports) {
      const own = this.byHolder.get(holder) ?? new Set();
      const holders = (this.byWords.get(words)?.holders ?? 0) + (own.has(words) ? 0 : 1);
      this.byHolder.set(holder, own.add(words));
      this.byWords.set(words, { cited, holders });
    }
  }

  release(holder: string): void {
    for (const words of this.byHolder.get(holder) ?? []) {
      const entry = this.byWords.get(words);
      if (entry && --entry.holders === 0) this.byWords.delete(words);
    }
    this.byHolder.delete(holder);
  }
}
