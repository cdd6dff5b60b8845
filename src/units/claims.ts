import { CadreError } from "../core/errors.js";
import { shorten } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import type { ContextWith } from "../journal/context.js";
import { keys } from "../journal/kinds.js";

const VERBS =
  "sent|e-?mailed|mailed|posted|forwarded|cancell?ed|booked|(?:re)?scheduled|paid|refunded|deleted|closed|submitted|notified";
const OPENING = String.raw`^(?:(?:done|ok(?:ay)?|sure|all set|yes|好的|完成)[\s,.!:，。！：—-]*)?`;

/** An answer that opens by saying that its writer changed something. A letter that it drafted opens otherwise. */
const CLAIM = new RegExp(
  OPENING +
    String.raw`(?:I(?:['’]ve| have)?(?: (?:just|now|already|successfully))? (?:${VERBS})\b` +
    String.raw`|(?:the|your) (?:e-?mail|mail|message) (?:has been|was) (?:successfully )?(?:sent|posted)\b` +
    "|(?:我|邮件|消息)?已经?(?:为[您你]|帮[您你]|成功)*(?:发送|发出|发布|取消|预订|删除|关闭)(?:了|给|至|到|。|$))",
  "i",
);

/**
 * The error for an answer that claims a change in a run that has made none. It backs up `effects`, for tasks
 * that did not say whether they write, and knows the plainest claims in English and Chinese.
 */
export function falseClaim(
  { run }: ContextWith<"records" | "effects">,
  answer: string,
): CadreError | undefined {
  const opening = answer.trim().slice(0, 200);
  if (!CLAIM.test(opening)) return undefined;
  const wrote = [...run.effects.values()].some(({ tool, status }) => tool !== REMEMBER && status === "done");
  // The change may be one that an earlier run made, in this conversation or before a rerun.
  const told = run.records
    .get(keys.opening())
    ?.history.some((earlier) => CLAIM.test(earlier.answer) || /^sent\b/i.test(earlier.answer));
  if (wrote || told || run.records.get(keys.rerunWrites())?.length) return undefined;
  const claim = shorten(opening.split("\n")[0] ?? "", 80);
  return new CadreError("effect_missing", `The answer says "${claim}", and no call has changed anything.`);
}
