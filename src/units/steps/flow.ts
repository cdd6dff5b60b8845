import { isWaiting, stronger } from "../../journal/halt.js";
import type { Inbox } from "../../journal/inbox.js";

export interface Task {
  id: string;
  needs?: readonly string[];
  run(): Promise<void>;
}

/**
 * Runs tasks with no waves: each starts when those that it needs are done. One that waits for a person gives
 * up its turn, and starts again if a decision comes while others still run. Any other halt starts nothing
 * more. Nothing is left running when this settles; it rejects with the strongest halt.
 */
export function flow(
  inbox: Inbox,
  tasks: readonly Task[],
  concurrency = Number.POSITIVE_INFINITY,
): Promise<void> {
  const unmet = new Map(tasks.map((task) => [task, task.needs?.length ?? 0]));
  const dependants = new Map(tasks.map((task): [string, Task[]] => [task.id, []]));
  for (const task of tasks) for (const need of task.needs ?? []) dependants.get(need)?.push(task);
  const ready = tasks.filter((task) => unmet.get(task) === 0);
  const waiting: { task: Task; halt: unknown }[] = [];
  let next = 0;
  let running = 0;
  let stop: unknown;

  return new Promise((resolve, reject) => {
    const unlisten = inbox.onNews(() => {
      for (const { task } of waiting.splice(0)) ready.push(task);
      advance();
    });

    async function start(task: Task): Promise<void> {
      const { news } = inbox;
      running++;
      try {
        await task.run();
        for (const dependant of dependants.get(task.id) ?? []) {
          unmet.set(dependant, (unmet.get(dependant) ?? 0) - 1);
          if (unmet.get(dependant) === 0) ready.push(dependant);
        }
      } catch (halt) {
        if (!isWaiting(halt)) stop = stronger(stop, halt);
        else if (inbox.news === news) waiting.push({ task, halt });
        else ready.push(task);
      }
      running--;
      advance();
    }

    function advance(): void {
      while (stop === undefined && running < concurrency && next < ready.length)
        void start(ready[next++] as Task);
      if (running > 0) return;
      unlisten();
      const halt = stronger(stop, waiting[0]?.halt);
      if (halt === undefined) resolve();
      else reject(halt);
    }

    advance();
  });
}
