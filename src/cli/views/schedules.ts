import type { Rehearsal, Saved, ScheduleStatus } from "../../core/routine.js";
import { plain } from "../output.js";
import { table } from "./columns.js";
import { callLines } from "./rehearsal.js";
import { paragraphs, section, time } from "./words.js";

export function scheduleList(schedules: ScheduleStatus[], width: number): string {
  const rows = schedules.map(({ graph, cron, timezone, paused, next: [next], recent: [last] }) => [
    graph,
    `${cron} ${timezone}`,
    paused ? `paused${paused.until ? ` until ${paused.until}` : ""}` : "active",
    next ? time(next, timezone) : "",
    last ? `${time(last.at, timezone)} ${last.status ?? last.outcome}` : "",
  ]);
  return rows.length === 0
    ? ""
    : table([["GRAPH", "SCHEDULE", "STATE", "NEXT", "LAST"], ...rows], width).join("\n");
}

const linesOf = ({ text, writes }: Rehearsal["first"]) => [
  ...(writes.length > 0 ? callLines(writes) : ["No write."]),
  ...(text ? ["", plain(text).trimEnd()] : []),
];

/** The next slot's rehearsal, under what the saved run did. */
export const comparison = ({ rehearsal }: Saved, timezone?: string): string | undefined =>
  rehearsal &&
  paragraphs(
    section("The first run did this:", linesOf(rehearsal.first)),
    section(
      `Rehearsed as of ${time(rehearsal.at, timezone)}, on today's data, ${rehearsal.status === "succeeded" ? "it would do this" : `it ends as ${rehearsal.status}`}:`,
      linesOf(rehearsal.next),
    ),
  );
