import { z } from "zod";
import type { FunctionTool } from "./functions.js";

const input = z.object({ question: z.string().min(1), choices: z.array(z.string()).min(1).optional() });

/** Lets an employee that holds it put a question to the user. The run waits for the answer. */
export const askUser: FunctionTool = {
  name: "user.ask",
  description: "Ask the user for something that only they know.",
  input,
  readOnly: true,
  openWorld: false,
  run: async (args, { ask }) => (await ask(input.parse(args))) ?? "The user declined to answer.",
};
