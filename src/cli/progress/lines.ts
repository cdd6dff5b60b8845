import type { RunEvent } from "../../core/events.js";
import { note } from "../output.js";
import { duration, oneLine } from "../views/words.js";
import { type Progress, received } from "./progress.js";

const BYTES_PER_LINE = 200e6;

function trouble(event: RunEvent): string | undefined {
  switch (event.type) {
    case "step.retried":
      return `try ${event.attempt} in ${duration(event.delayMs)}, after: ${event.error.message}`;
    case "plan.refused":
      return `plan sent back: ${event.faults.join(" ")}`;
    case "step.finished":
      if (event.status !== "failed") return undefined;
      return event.error?.step === event.step ? `failed: ${event.error.message}` : "failed";
    default:
      return undefined;
  }
}

function routine(event: RunEvent): string | undefined {
  switch (event.type) {
    case "step.started":
      return event.step ? `started${event.task ? `: ${event.task}` : ""}` : undefined;
    case "step.finished":
      return event.step ? event.status : undefined;
    case "plan.made":
      return `planned: ${Object.keys(event.plan.steps).join(", ") || "no steps"}`;
    case "tool.started":
      return `calls ${event.tool}`;
    case "tool.progressed":
      return event.message;
    case "tool.finished":
      return event.error && `${event.tool} failed: ${event.error.message}`;
    default:
      return undefined;
  }
}

/** One line for each thing that happens, for a log. The items of a forEach speak only of trouble. */
export function lineProgress(): Progress {
  let nextBytes = 0;
  return {
    event(event) {
      if (event.type === "run.started")
        return note(`Run ${event.runId} ${event.resumed ? "resumed" : "started"}.`);
      const news = trouble(event) ?? (event.step.includes("[") ? undefined : routine(event));
      const who = [event.agent, ""].includes(event.step) ? event.agent : `${event.step} (${event.agent})`;
      if (news) note(`${who} ${oneLine(news)}`);
    },
    download(download) {
      if (download.receivedBytes < nextBytes && download.receivedBytes !== download.totalBytes) return;
      nextBytes = download.receivedBytes + BYTES_PER_LINE;
      note(`Downloading ${download.name}: ${received(download)}`);
    },
    say: note,
    end() {},
  };
}
