import { parseExact } from "./digits.js";
import type { Json } from "./json.js";

/** Undefined if the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return parseExact(text);
  } catch {
    return undefined;
  }
}

/** Each outermost bracketed span, in one pass. One that never closes hides what it holds: a part is not the reply. */
export function* bracketed(text: string): Generator<string> {
  let [start, depth, quoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (quoted) {
      if (char === "\\") at++;
      else if (char === '"') quoted = false;
    } else if (char === '"') quoted = depth > 0;
    else if (char === "{" || char === "[") {
      if (depth++ === 0) start = at;
    } else if ((char === "}" || char === "]") && depth > 0 && --depth === 0) yield text.slice(start, at + 1);
  }
}

/** The JSON in a reply: all of it, else its last fenced block, else the longest value among its words. */
export function findJson(text: string): Json | undefined {
  const whole = parseJson(text);
  if (whole !== undefined) return whole;
  const fenced = text.split(/^ *```\w* *\r?$/m).filter((_, index) => index % 2 === 1);
  const spans = [...bracketed(text)].sort((a, b) => b.length - a.length);
  for (const candidate of [...fenced.reverse(), ...spans]) {
    const value = parseJson(candidate);
    if (value !== undefined) return value;
  }
  return undefined;
}
