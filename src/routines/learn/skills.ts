import type { Engine } from "../../runs/engine.js";

export interface DraftOptions {
  /** The path of the step to learn from, or its employee's name. Needed if the run has several. */
  from?: string;
  /** The name of a new skill; by default the model chooses one. */
  name?: string;
}

export interface Replay {
  /** `partial`: it was stopped at something that the run did not record, and is untested from there on. */
  status: "passed" | "partial";
  /** The tool calls that were answered from the recording. */
  calls: number;
  modelCalls: number;
  stoppedAt?: string;
}

/** A proposed change to the organisation's files. It does nothing until it is accepted. */
export interface Draft {
  id: string;
  runId: string;
  kind: "new" | "change";
  agent: string;
  skill: string;
  /** The paths that it writes, from the organisation's folder. */
  files: string[];
  /** In unified format. */
  diff: string;
  replay: Replay;
  /** What a person should know before accepting. */
  notes: string[];
  createdAt: string;
}

/** Skills learnt from runs. No tool leads here: only a person drafts and accepts. */
export interface Skills {
  /** Drafts a skill from a run that succeeded, or a change to one from a run that failed. */
  draft(runId: string, options?: DraftOptions): Promise<Draft>;
  /** Those that await a decision, newest first. */
  drafts(): Promise<Draft[]>;
  /** Writes the draft's files. Throws `conflict`, and writes nothing, if they have changed since. */
  accept(id: string): Promise<Draft>;
  discard(id: string): Promise<void>;
}

export function openSkills(engine: () => Promise<Engine>): Skills {
  const shelf = () => import("./shelf.js");
  return {
    draft: async (runId, options = {}) => (await import("./draft.js")).draft(await engine(), runId, options),
    drafts: async () => (await shelf()).drafts(await engine()),
    accept: async (id) => (await shelf()).accept(await engine(), id),
    discard: async (id) => (await shelf()).discard(await engine(), id),
  };
}
