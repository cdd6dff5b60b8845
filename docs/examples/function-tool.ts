import { z } from "zod";

const prices: Record<string, number> = { bolt: 0.12, hinge: 3.4 };

export const priceOf = {
  name: "shop.price",
  description: "Gives the price of a product in euros.",
  input: z.object({ product: z.string() }),
  readOnly: true,
  run({ product }: { product: string }) {
    if (!Object.hasOwn(prices, product)) throw new Error(`We do not sell "${product}".`);
    return { product, euros: prices[product] };
  },
};
