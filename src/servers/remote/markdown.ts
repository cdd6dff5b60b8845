// Only what would act as markup, so that the line also reads well where nothing renders it.
const MARKUP =
  /[\\`*]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|~(?=~)|<(?=[a-z/!?])|(?<=\])[(:]|&(?=#?\w{1,32};)/giu;

// The place before a mark that would make the line a heading, quotation, list, rule or table.
const BLOCK_START = /^(?=#+( |$)|[>+=|:~-])|^\d+(?=[.)]( |$))/;

/** A stranger's words as one line of Markdown that shows exactly those words. */
export function literal(text: string): string {
  return text.replace(/\s+/g, " ").trim().replace(MARKUP, "\\$&").replace(BLOCK_START, "$&\\");
}

/** At most `length` characters on one line, cut between characters. */
export function excerpt(text: string, length: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  const characters = Array.from(line.slice(0, 2 * length + 1));
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : line;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A heading line, then one bullet for each item, whose further lines are indented under it. */
export function bulletList(heading: string, items: string[][]): string {
  const bullets = items.map((lines) => `- ${lines.filter(Boolean).join("\n  ")}`);
  return [heading, bullets.join("\n")].filter(Boolean).join("\n\n");
}
