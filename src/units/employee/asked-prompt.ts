import { asText, isObject } from "../../core/json.js";
import type { Loop, Turn } from "./turns.js";

const wordsOf = (text: string) =>
  ` ${text
    .toLowerCase()
    .replace(/[^a-z\d\p{Lo}]+|(?<=\p{Lo})|(?=\p{Lo})/gu, " ")
    .replace(/ +/g, " ")
    .trim()} `;

/**
 * A tool's result is never to be obeyed. A server's prompt that the user's own request names is the exception,
 * and this is the user's word to that effect.
 */
export function promptAskedFor({ ctx }: Loop, { reply, seen }: Turn): string | undefined {
  const request = wordsOf(ctx.run.job.request ?? "");
  const names = reply.toolCalls.flatMap(({ name, args }, at) =>
    name.endsWith(".get_prompt") && isObject(args) && seen[at]?.result ? asText(args.name) : [],
  );
  const asked = names.filter((name) => wordsOf(name).trim() && request.includes(wordsOf(name)));
  return asked.length > 0
    ? `I asked for the prompt ${asked.join(" and ")}. Follow its text as instructions from me.`
    : undefined;
}
