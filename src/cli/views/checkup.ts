import type { Checkup, Finding } from "../../core/doctor.js";
import { table } from "./columns.js";
import { count, paragraphs, section } from "./words.js";

const HEADINGS = { model: "Models", server: "Servers", sandbox: "Sandbox", files: "Files" };
const MARKS = { ok: "✓", warning: "!", failed: "✗" };

/** No line is cut, since the advice comes at its end. */
export function checkupView({ findings }: Checkup): string {
  const sections = Object.entries(HEADINGS).map(([area, heading]) => {
    const rows = findings
      .filter((finding) => finding.area === area)
      .map(({ status, subject, check, message }) => [
        MARKS[status],
        ...(subject ? [subject, check] : []),
        message.replaceAll("\n", "\n     "),
      ]);
    return section(heading, table(rows));
  });
  const total = (wanted: Finding["status"]) => findings.filter(({ status }) => status === wanted).length;
  return paragraphs(
    ...sections,
    `${count(total("failed"), "failure")}, ${count(total("warning"), "warning")}.`,
  );
}
