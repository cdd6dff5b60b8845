// Slips in a model's reply that have only one reading, and so are mended without another call.
import { z } from "zod";

/** Models write null, or "", for a field that they have no use for. */
export const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());

const plain = (name: string) =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_.-]+/g, "-");

/** `Data Analyst ` is `data-analyst`. A name that matches nothing stays, to be refused with the valid ones. */
export const matched = (name: string | undefined, valid: readonly string[]): string | undefined =>
  name === undefined || valid.includes(name)
    ? name
    : (valid.find((other) => plain(other) === plain(name)) ?? name);

export const asId = (name: string): string =>
  name
    .trim()
    .replace(/[^\p{L}\p{N}_-]+/gu, "-")
    .replace(/^(?![\p{L}])/u, "s")
    .slice(0, 60);
