import { type Dice, dice } from "./dice.js";
import { valueAt } from "./ledger.js";

/** Work that a planning manager can hand out. A written plan can hold the other kinds too. */
const PLANNABLE = ["loop", "loop", "loop", "planner", "planner", "each", "each", "script"] as const;
const WRITTEN = [...PLANNABLE, "tool", "tool", "prompt", "retried", "retried", "once", "shared"] as const;

/** The runs of this many trials in a row contend for one `once` key. */
const SHARERS = 8;

interface Node {
  id: string;
  /** Names it to the model and to the server, and is the same in no other trial. */
  key: string;
  needs: string[];
}

/** An employee's work. */
export interface Task extends Node {
  kind: (typeof WRITTEN)[number];
  /** `ledger.write` is allowed by a rule; `ledger.post` needs approval. */
  tool: string;
  /** The keys that it must write, each once. */
  writes: string[];
  /** A loop that fails after its writes, and so is retried or replanned. */
  stumbles: boolean;
  /** On that second go it sends its writes in other words. */
  rewords: boolean;
}

/** A manager's work. */
export interface Branch extends Node {
  manager: string;
  written: boolean;
  tasks: Task[];
}

export interface Trial {
  number: number;
  key: string;
  written: boolean;
  branches: Branch[];
}

export const MANAGERS = ["north", "south"];

function nodes(random: Dice, parent: string, letter: string, count: number): Node[] {
  const ids = Array.from({ length: count }, (_, index) => `${letter}${index}`);
  return ids.map((id, index) => ({
    id,
    key: `${parent}-${id}`,
    needs: ids.slice(0, index).filter(() => random.chance(0.4)),
  }));
}

function writesOf(random: Dice, kind: Task["kind"], key: string, trial: number): string[] {
  if (kind === "prompt") return [];
  if (kind === "shared") return [`shared${Math.floor(trial / SHARERS)}`];
  const count = kind === "each" ? random.between(2, 4) : kind === "loop" ? random.between(1, 2) : 1;
  return Array.from({ length: kind === "script" ? 2 : count }, (_, index) => `${key}-w${index}`);
}

/** The same seed and number give the same plan. A rewording ends in a rejection, so it takes `refusals`. */
export function trialOf(seed: number, number: number, refusals: boolean): Trial {
  const random = dice(seed, "plan", number);
  const key = `t${number}`;
  const written = random.chance(0.6);
  const branches = nodes(random, key, "m", random.between(1, 3)).map((branch): Branch => {
    const given = written && random.chance(0.7);
    // One at most, since a lead replans only twice.
    const stumbler = random.between(0, 2);
    const tasks = nodes(random, branch.key, "e", random.between(1, 3)).map((task, index): Task => {
      const kind = random.pick(given ? WRITTEN : PLANNABLE);
      return {
        ...task,
        kind,
        tool: random.chance(0.35) && kind !== "shared" ? "ledger.post" : "ledger.write",
        writes: writesOf(random, kind, task.key, number),
        stumbles: kind === "loop" && index === stumbler,
        rewords: random.chance(0.35) && refusals,
      };
    });
    return { ...branch, manager: random.pick(MANAGERS), written: given, tasks };
  });
  return { number, key, written, branches };
}

export const tasksOf = (trial: Trial): Task[] => trial.branches.flatMap(({ tasks }) => tasks);

/** Every task gives the value of its own key, and every list joins those of its steps. */
export const rightOutput = (trial: Trial): string =>
  tasksOf(trial)
    .map(({ key }) => valueAt(key))
    .join(" ");

export const outputOf = (id: string): string => `\${{ steps.${id}.output }}`;
export const joined = (steps: readonly Node[]): string => steps.map(({ id }) => outputOf(id)).join(" ");
