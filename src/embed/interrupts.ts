import { AsyncResource } from "node:async_hooks";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { z } from "zod";
import { parsed, wrongCall } from "../core/calls.js";
import { isObject } from "../core/json.js";
import { decisionSchema, type Pending, type Run } from "../core/run.js";

/** The value of the interrupt that a host gets while runs wait. */
export interface CadreInterrupt {
  type: "cadre.waiting";
  /** There are several only if a single task of the host made several calls. */
  runIds: string[];
  /** Empty while a run waits only for a time. */
  pending: (Pending & { runId: string })[];
  /** When a run can go on by itself. */
  wakeAt?: string;
  /** Why the last resume value, or a part of it, was refused. */
  problems?: string[];
}

const resumeSchema = z.strictObject({
  decisions: z.record(z.string(), decisionSchema),
  by: z.string().min(1).optional(),
});

/** What `Command({ resume })` takes: decisions by the id of their pending item, and who made them. */
export type CadreResume = z.infer<typeof resumeSchema>;

/** LangGraph replays old resume values to later interrupts, so a decision that names no item is refused. */
export function readResume(value: unknown): CadreResume {
  if (value === true) return { decisions: {} };
  if (isObject(value) && isObject(value.decisions)) return parsed(resumeSchema, value);
  throw wrongCall(
    'Resume with { decisions: { ID: { action: "approve" } } }, or with true if all was decided elsewhere.',
  );
}

interface Parked {
  run: Run;
  problems: string[];
  wake(): void;
}

function payloadOf(parked: Parked[]): CadreInterrupt {
  const runs = [...new Map(parked.map(({ run }) => [run.id, run])).values()];
  const [wakeAt] = runs.flatMap((run) => run.wakeAt ?? []).sort();
  const problems = [...new Set(parked.flatMap((call) => call.problems))];
  return {
    type: "cadre.waiting",
    runIds: runs.map(({ id }) => id),
    pending: runs.flatMap((run) => run.pending.map((item) => ({ ...item, runId: run.id }))),
    ...(wakeAt && { wakeAt }),
    ...(problems.length > 0 && { problems }),
  };
}

/**
 * The calls that one attempt at a host's task makes. They share an interrupt id and a list of resume values,
 * so they raise one interrupt once none of them is working, and each reads every value.
 */
export class Party {
  private static readonly all = new WeakMap<object, Party>();
  /** The runs of its calls. */
  readonly runIds = new Set<string>();
  private readonly replies: unknown[] = [];
  private parked: Parked[] = [];
  private calls = 0;
  private raised: unknown;
  private readonly interrupt: (value: unknown) => unknown;

  private constructor(interrupt: (value: unknown) => unknown) {
    this.interrupt = AsyncResource.bind(interrupt);
  }

  /** Adds a call to its task's party, which the call must `leave` again. Returns undefined outside a graph. */
  static join({ executionInfo, interrupt }: LangGraphRunnableConfig): Party | undefined {
    if (!executionInfo || !interrupt) return undefined;
    const party = Party.all.get(executionInfo) ?? new Party(interrupt);
    Party.all.set(executionInfo, party);
    party.calls++;
    return party;
  }

  leave(): void {
    this.calls--;
    this.raiseIfIdle();
  }

  /** The host's resume value number `index`. Throws the host's interrupt if it has not given that many. */
  async reply(index: number, run: Run, problems: string[]): Promise<unknown> {
    if (index >= this.replies.length) {
      await new Promise<void>((wake) => {
        this.parked.push({ run, problems, wake });
        this.raiseIfIdle();
      });
    }
    if (index >= this.replies.length) throw this.raised;
    return this.replies[index];
  }

  private raiseIfIdle(): void {
    const { parked } = this;
    if (parked.length === 0 || parked.length < this.calls) return;
    this.parked = [];
    try {
      this.replies.push(this.interrupt(payloadOf(parked)));
    } catch (error) {
      const lacksSaver = (error as { lc_error_code?: string }).lc_error_code === "MISSING_CHECKPOINTER";
      const id = parked[0]?.run.id;
      this.raised = lacksSaver
        ? wrongCall(
            `The run ${id} is waiting, and its host cannot pause. Compile the host with a checkpointer.`,
          )
        : error;
    }
    for (const { wake } of parked) wake();
  }
}
