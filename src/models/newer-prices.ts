import type { ModelPrice, Provider } from "@pydantic/genai-prices";

/** US dollars for a million tokens, and the price in a call that has over 272,000 tokens of input. */
const tiered = (base: number, price: number) => ({ base, tiers: [{ start: 272_000, price }] });

const terra = (factor: number) =>
  ({
    input_mtok: tiered(1 * factor, 2 * factor),
    cache_read_mtok: tiered(0.05 * factor, 0.1 * factor),
    cache_write_mtok: tiered(1.25 * factor, 2.5 * factor),
    output_mtok: tiered(5 * factor, 7.5 * factor),
  }) as ModelPrice;

/**
 * The default model is newer than the table of prices. These are OpenAI's list prices at its release in October 2026,
 * as https://docs.litellm.ai/blog/gpt-6-1-terra and others report them.
 * A test fails once the table has the model, and this file can then go.
 */
export const NEWER: Provider = {
  id: "openai",
  name: "OpenAI",
  api_pattern: "",
  models: [
    {
      id: "gpt-6.1-terra",
      match: { equals: "gpt-6.1-terra" },
      context_window: 922_000,
      prices: terra(1),
      price_variants: Object.entries({ flex: 0.5, priority: 2, fast: 2 }).map(([service_tier, factor]) => ({
        when: { service_tier },
        prices: terra(factor),
      })),
    },
  ],
};
