import { z } from "zod";

const findingSchema = z.object({
  area: z.enum(["model", "server", "sandbox", "files"]),
  subject: z.string().describe("The name of the model or the server. Empty in the other areas."),
  check: z.string().describe("What was tried, such as `tool call`."),
  status: z.enum(["ok", "warning", "failed"]),
  message: z.string().describe("What was found and, unless it is ok, what to do."),
});
export type Finding = z.infer<typeof findingSchema>;

export const checkupSchema = z.object({
  ok: z.boolean().describe("Nothing failed. There may be warnings."),
  checkedAt: z.string(),
  findings: z.array(findingSchema),
});
export type Checkup = z.infer<typeof checkupSchema>;
