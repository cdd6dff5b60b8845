/** The tools by which the director changes what runs by itself. A person approves every call, whatever the rules say. */
export const ROUTINE_TOOLS = {
  create: "routine.create",
  schedule: "routine.schedule",
  pause: "routine.pause",
  resume: "routine.resume",
} as const;

export const isRoutineTool = (name: string): boolean => Object.values<string>(ROUTINE_TOOLS).includes(name);
