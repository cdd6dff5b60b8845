// Email addresses in what a person or a model wrote.
import { type Json, stringsIn } from "../core/json.js";

export const ADDRESS = /[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+/g;
const MAIL = /\b(?:e-?)?mail|邮件/i;

/** The request speaks of mail, and neither it nor the data holds an address. */
export const lacksAddress = (request: string, data: Json): boolean =>
  MAIL.test(request) && ![request, ...stringsIn(data)].some((text) => text.includes("@"));

/** The email addresses in `typed` that none of the `sources` holds. */
export function unknownAddresses(typed: Json, sources: Json): string[] {
  const addressesIn = (value: Json) =>
    [...stringsIn(value)].flatMap((text) => text.toLowerCase().match(ADDRESS) ?? []);
  const addresses = addressesIn(typed);
  const known = new Set(addresses.length > 0 ? addressesIn(sources) : []);
  return addresses.filter((address) => !known.has(address));
}
