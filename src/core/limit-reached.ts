// The message of a run that a limit has stopped, and the way to read it back. Stored runs hold nothing but the message.

interface Reached {
  name: string;
  value: string;
  /** How many items the forEach has that is too long. */
  needed?: number;
}

export const limitMessage = ({ name, value, needed }: Reached): string =>
  `The run reached its limit ${name}: ${value}.${needed ? ` A forEach has ${needed} items.` : ""} ` +
  `Its results are kept: resume it with a higher one (--limit ${name}=…).`;

export function limitReached(message: string): Reached | undefined {
  const [, name, value = "", needed] =
    /The run reached its limit (\w+): (.+?)\. (?:A forEach has (\d+) items)?/.exec(message) ?? [];
  return name ? { name, value, needed: needed ? Number(needed) : undefined } : undefined;
}
