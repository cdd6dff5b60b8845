import { isAscii } from "node:buffer";
import { createReadStream } from "node:fs";

/** The encodings in which Excel on Windows saves a plain CSV file, by language and script. */
const CODE_PAGES: [RegExp, string][] = [
  [/^zh-Hans/, "gb18030"],
  [/^zh-Hant/, "big5"],
  [/^ja-/, "shift_jis"],
  [/^ko-/, "euc-kr"],
  [/^(cs|hr|hu|pl|ro|sk|sl)-/, "windows-1250"],
  [/^(bg|ru|uk)-/, "windows-1251"],
  [/^(ca|da|de|en|es|fi|fr|is|it|nb|nl|no|pt|sv)-/, "windows-1252"],
  [/^tr-/, "windows-1254"],
];

/** The locale's own encoding, for a file that is not UTF-8. Without a locale nothing is guessed. */
export async function codePageOf(path: string, locale: string | undefined): Promise<string | undefined> {
  const tag = locale && new Intl.Locale(locale).maximize().toString();
  const codePage = tag && CODE_PAGES.find(([languages]) => languages.test(tag))?.[1];
  if (!codePage) return undefined;
  for await (const chunk of createReadStream(path)) {
    if (isAscii(chunk)) continue;
    return new TextDecoder().decode(chunk, { stream: true }).includes("\uFFFD") ? codePage : undefined;
  }
  return undefined;
}
