import { z } from "zod";

/** One step of a diagram, in words for a person. */
export const boxSchema = z.object({
  path: z.string().describe("The step's path, as a run's events give it."),
  name: z.string().describe("Its id."),
  named: z.boolean().describe("The id was written in a file, and so says something."),
  kind: z.string().describe("The kind of step, or `check` for one that decides a condition."),
  text: z.string().describe("What it does. It may be empty."),
  agent: z.string().optional(),
  writes: z.boolean().describe("It has to change something."),
  condition: z.string().optional(),
  loop: z.string().optional(),
  after: z.array(z.string()).describe("The paths of the steps beside it that lead straight to it."),
  get inner(): z.ZodArray<typeof boxSchema> {
    return z.array(boxSchema);
  },
});
export type Box = z.infer<typeof boxSchema>;

export const diagramSchema = z.object({
  boxes: z.array(boxSchema).describe("Each comes after those that lead to it."),
  next: z.enum(["finish", "look", "ask", "decline"]).describe("What the planner does after these steps."),
  words: z.string().optional().describe("The planner's question, reason or answer, where no step gives it."),
  remember: z.array(z.string()).describe("The facts that the planner means to keep."),
});
export type Diagram = z.infer<typeof diagramSchema>;
