import type { Run } from "../../core/run.js";
import { waitsIn } from "../../core/waits-in.js";
import type { Cli } from "../action.js";
import { count, duration, section, spending, time } from "./words.js";

export function headline({ id, status, createdAt, finishedAt, usage }: Run): string {
  const took = finishedAt ? ` after ${duration(Date.parse(finishedAt) - Date.parse(createdAt))}` : "";
  const verb = status === "succeeded" || status === "failed" ? "" : status === "cancelled" ? "was " : "is ";
  return `Run ${id} ${verb}${status}${took}, with ${spending(usage)}.`;
}

export function cause({ error, parked = [] }: Run): string {
  if (error) return `${error.message} (${error.code})`;
  const lines = parked.map(({ source, since, message, givesUpAt }) => {
    const end = givesUpAt ? `, and gives up at ${time(givesUpAt)}` : "";
    return `It has waited for the ${source} since ${time(since)}${end}. ${message}`;
  });
  return lines.join("\n");
}

/** What the user can do about a run that has stopped short. */
export function nextStep(
  cli: Cli,
  { id, status, error, wakeAt, pending, parked, waits, effects }: Run,
): string {
  const resume = cli.command("resume", id);
  if (status === "queued") return `To carry it on: ${resume}`;
  if (status === "running") return `To follow it, or take it over if its process has died: ${resume}`;
  if (parked && wakeAt)
    return `It tries again at ${time(wakeAt)} if a server or worker is up. To try now: ${resume}`;
  if (waits?.[0]) {
    const [{ event, key }] = waits;
    const latest = wakeAt ? ` It goes on by ${time(wakeAt)} in any case, if a server or worker is up.` : "";
    return `${waitsIn(waits)}${latest}\nTo say that it has come: ${cli.command("signal", event, key)}`;
  }
  if (status === "waiting" && wakeAt && pending.length === 0)
    return `It goes on at ${time(wakeAt)} if a server or worker is up. Otherwise, after that time: ${resume}`;
  const made = effects.filter((effect) => effect.status !== "failed").length;
  const already = made > 0 ? `It had already made ${count(made, "write")}: ${cli.command("show", id)}\n` : "";
  if (error?.code === "limit_exceeded")
    return `To go on with a higher limit: ${cli.command("resume", id, "--limit", "NAME=VALUE")}`;
  if (error?.resumable) return `To go on from where it stopped: ${resume}`;
  if (status === "failed")
    return `${already}To try again, keeping what succeeded: ${cli.command("rerun", id)}`;
  return status === "cancelled" ? already.trim() : "";
}

export const filesOf = ({ files }: Run): string => section("Files", files);

export const warningsOf = ({ warnings }: Run): string =>
  section(
    "Check before you rely on it",
    warnings.map((warning) => `! ${warning}`),
  );
