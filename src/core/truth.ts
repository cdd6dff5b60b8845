import type { Json } from "./json.js";

/** `NO` in capitals is also Norway, so it counts only as a whole answer. */
const NO = /^([Nn]o|[Ff]alse|FALSE|否|不|不是|不要|不用|不行)[.!。！]?$/;
const REFUSAL = /^(no|n|nope|no,? thanks|don'?t|do not|reject|refuse|decline|deny|拒绝|不同意)[.!。！]?$/i;

/** People and models say no in words, and any text would otherwise count as true. */
export const saysNo = (value: unknown): boolean => typeof value === "string" && NO.test(value.trim());

/** Whether a condition's value lets a step run. `isAnswer` says that the value is all that a step gave. */
export function isTrue(value: Json, isAnswer: boolean): boolean {
  if (typeof value !== "string") return Array.isArray(value) ? value.length > 0 : Boolean(value);
  const text = value.trim();
  return text !== "" && text.toLowerCase() !== "false" && !saysNo(text) && !(isAnswer && REFUSAL.test(text));
}
