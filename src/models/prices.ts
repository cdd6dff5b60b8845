import { createRequire } from "node:module";
import type * as Table from "@pydantic/genai-prices";
import type { ModelSettings } from "../core/settings.js";
import { NEWER } from "./newer-prices.js";

/** Where to look a model up in the table of prices and context sizes. */
export type Listing = Pick<Table.PriceOptions, "providerId" | "providerApiUrl" | "provider"> & {
  model: string;
};

/** The cached and the newly cached tokens are parts of the input. Reasoning is part of the output. */
export interface Tokens {
  inputTokens: number;
  outputTokens: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  /** OpenAI's `service_tier`, which changes the rates. */
  tier?: string;
}

/** Models that only their makers can run, so that the name says what they cost behind any gateway. */
const MAKERS = { openai: /^(gpt-\d|o\d)/, anthropic: /^claude-/, google: /^gemini-/, "x-ai": /^grok-/ };

export function listingByName(name: string): Listing[] {
  const model = name.slice(name.lastIndexOf("/") + 1);
  const [providerId] = Object.entries(MAKERS).find(([, names]) => names.test(model)) ?? [];
  return providerId
    ? [
        { providerId, model },
        { provider: NEWER, model },
      ]
    : [];
}

/** The table is the copy that came with the package: it is never fetched, and is loaded only when a model may be in it. */
function lookUp(listings: Listing[], usage: Table.Usage, tier?: string) {
  for (const { model, ...where } of listings) {
    const { calcPrice } = createRequire(import.meta.url)("@pydantic/genai-prices") as typeof Table;
    const found = calcPrice(usage, model, {
      ...where,
      ...(tier && { priceContext: { service_tier: tier } }),
    });
    if (found) return found;
  }
  return undefined;
}

export const listedContext = (listings: Listing[]): number | undefined =>
  lookUp(listings, {})?.model.context_window;

/** What a cached token costs as a share of a fresh one. Where the table does not know, the two cost the same. */
function shareOf(listings: Listing[], kind: "cache_read_tokens" | "cache_write_tokens"): number {
  const [fresh, cached] = [{}, { [kind]: 1000 }].map(
    (part) => lookUp(listings, { input_tokens: 1000, ...part })?.total_price,
  );
  return fresh && cached !== undefined ? cached / fresh : 1;
}

/** A call's cost: by the entry's own price, or as the endpoint reports it, or else by the table. */
export function costOf(
  tokens: Tokens,
  reported: number | undefined,
  { price, listings = [] }: Pick<ModelSettings, "price"> & { listings?: Listing[] },
): { costUsd: number | null; listedUsd?: number } {
  const { inputTokens: input, outputTokens: output, tier } = tokens;
  const read = Math.min(tokens.cachedTokens ?? 0, input);
  const written = Math.min(tokens.cacheWriteTokens ?? 0, input - read);
  if (price) {
    const parts = [
      (input - read - written) * price.input,
      read && read * (price.cachedInput ?? price.input * shareOf(listings, "cache_read_tokens")),
      written && written * price.input * shareOf(listings, "cache_write_tokens"),
      output * price.output,
    ];
    return { costUsd: parts.reduce((sum, part) => sum + part) / 1e6 };
  }
  if (reported !== undefined) return { costUsd: reported };
  const cache = { ...(read && { cache_read_tokens: read }), ...(written && { cache_write_tokens: written }) };
  const listed = lookUp(
    listings,
    { input_tokens: input, output_tokens: output, ...cache },
    tier,
  )?.total_price;
  return listed === undefined ? { costUsd: null } : { costUsd: listed, listedUsd: listed };
}
