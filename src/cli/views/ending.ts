import type { Run } from "../../core/run.js";
import type { Cli } from "../action.js";
import { count, duration, section, spending, time } from "./words.js";

export function headline({ id, status, createdAt, finishedAt, usage }: Run): string {
  const took = finishedAt ? ` after ${duration(Date.parse(finishedAt) - Date.parse(createdAt))}` : "";
  const verb = status === "succeeded" || status === "failed" ? "" : status === "cancelled" ? "was " : "is ";
  return `Run ${id} ${verb}${status}${took}, with ${spending(usage)}.`;
}

export function cause({ error }: Run): string {
  return error ? `${error.message} (${error.code})` : "";
}

/** What the user can do about a run that has stopped short. */
export function nextStep(cli: Cli, { id, status, error, wakeAt, pending, effects }: Run): string {
  const resume = cli.command("resume", id);
  if (status === "queued") return `To carry it on: ${resume}`;
  if (status === "running") return `To follow it, or take it over if its process has died: ${resume}`;
  if (status === "waiting" && wakeAt && pending.length === 0)
    return `It goes on at ${time(wakeAt)} if a server or worker is up. Otherwise, after that time: ${resume}`;
  const made = effects.filter((effect) => effect.status !== "failed").length;
  const already = made > 0 ? `It had already made ${count(made, "write")}: ${cli.command("show", id)}\n` : "";
  if (error?.code === "limit_exceeded")
    return `To go on with a higher limit: ${cli.command("resume", id, "--limit", "NAME=VALUE")}`;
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
