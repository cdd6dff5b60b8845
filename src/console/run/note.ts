import type { Run } from "../../core/run.js";
import { waitsIn } from "../../core/waits-in.js";
import { dateTime, plural } from "../format.js";

/** What a person should know of where a run stands, beyond its status. */
export function noteOn({ status, pending, wakeAt, parked, waits, files }: Run): string | undefined {
  if (status === "queued") return "Queued. It goes on as soon as there is room.";
  if (status === "running" && pending.length === 0) return "At work. Choose a step to follow it.";
  if (parked && wakeAt)
    return `${parked.map(({ message }) => message).join(" ")} The run tries again on ${dateTime(wakeAt)}.`;
  if (waits) return `${waitsIn(waits)}${wakeAt ? ` It goes on by ${dateTime(wakeAt)} in any case.` : ""}`;
  if (status === "waiting" && wakeAt) return `It goes on by itself on ${dateTime(wakeAt)}.`;
  if (status === "cancelled") return "This run was cancelled.";
  const saved = files.filter((file) => /[\\/]outbox[\\/][^\\/]+\.eml$/.test(file)).length;
  return saved > 0
    ? `This run saved ${plural(saved, "mail")} in the outbox, from where nothing is sent.`
    : undefined;
}
