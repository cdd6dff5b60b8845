import { relative } from "node:path";
import { z } from "zod";
import { markdownInput } from "../markdown-input.js";
import { addTool, type CreateServer, newServer } from "../server.js";
import { type Receipt, sendMail } from "./send.js";
import { DELIVERY_MS, readSmtp } from "./smtp.js";

const SET_UP = "To send mail, set SMTP_HOST in .env.";

const line = z.string().max(10_000);
const addresses = z.union([line, z.array(line).max(1000)]);
const via = z.enum(["smtp", "outbox"]);

export const createServer: CreateServer = async (workspace) => {
  const server = newServer("mail");
  addTool(server, "send", {
    description: "Sends one email. With no mail server set, it saves the email in outbox/ instead.",
    input: z.object({
      to: addresses.describe("An address, or a list of them"),
      subject: z.string().trim().min(1).max(998),
      body: markdownInput().max(2_000_000).describe("Markdown, which may hold tables"),
      cc: addresses.optional(),
      attachments: z.array(z.string().min(1)).max(50).optional().describe("Paths of files in the workspace"),
      via: via.optional().meta({ description: "Leave out, unless mail.status gave it", readOnly: true }),
    }),
    output: z.object({
      sent: z.boolean().describe("False if it was only saved in the outbox"),
      messageId: z.string(),
      accepted: z.array(z.string()),
      rejected: z.array(z.string()).describe("Recipients that the mail server refused"),
      file: z.string().nullable().describe("The saved .eml file"),
    }),
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
    // Delivery gives up first, since only it knows whether anything left.
    timeoutMs: DELIVERY_MS + 5000,
    async run(mail, call) {
      const { missed, ...receipt } = await sendMail(workspace, mail, call);
      return {
        output: receipt,
        text: describe(receipt, workspace.dir),
        files: receipt.file ? [receipt.file] : [],
        shortfall: missed && describe(receipt, workspace.dir),
        warnings: receipt.rejected.map(
          (address) => `The mail server refused ${address}, who did not get "${mail.subject}".`,
        ),
      };
    },
  });
  addTool(server, "status", {
    description: "Says whether email is sent by SMTP, or only saved in outbox/. It contacts nobody.",
    input: z.object({}),
    output: z.object({ via }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    async run() {
      return readSmtp(workspace.env)
        ? { output: { via: "smtp" as const }, text: "Mail is sent by SMTP." }
        : { output: { via: "outbox" as const }, text: `Mail is saved in outbox/ and not sent. ${SET_UP}` };
    },
  });
  if (workspace.env.IMAP_HOST?.trim()) (await import("./reads.js")).addReads(server, workspace);
  return server;
};

function describe({ file, accepted, rejected }: Receipt, dir: string): string {
  if (file) return `Saved as ${relative(dir, file)} and not sent. ${SET_UP}`;
  const refused =
    rejected.length > 0 ? ` Not sent to ${rejected.join(", ")}, which the mail server refused.` : "";
  return `Sent to ${accepted.join(", ")}.${refused}`;
}
