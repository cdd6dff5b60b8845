/** Puts `row[2]` before `row[10]`. */
export const inOrder = new Intl.Collator("en", { numeric: true });
