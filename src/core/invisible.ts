/** Controls other than tab and newline, and the marks that reorder text on a line. */
export const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** `text` with such characters spelt out, for where a person must see exactly what is there. */
export const spelt = (text: string): string => text.replace(UNSAFE, escaped);
