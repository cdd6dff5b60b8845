import { type Halt, isWaiting, stronger } from "../../journal/halt.js";
import type { Inbox } from "../../journal/inbox.js";

export interface Task {
  id: string;
  needs?: readonly string[];
  run(): Promise<void>;
}

/**
 * Starts each task as soon as those that it needs are done. A task that waits for a person or a time gives up
 * its place, and starts again if its wait ends while others still run. After any other halt, no task starts.
 * With `paced`, a task that waits for a time alone keeps its place, so that the wait spaces the tasks out.
 * The promise settles only when no task is running, and rejects with the strongest halt.
 */
export function flow(
  inbox: Inbox,
  tasks: readonly Task[],
  concurrency = Number.POSITIVE_INFINITY,
  paced = false,
): Promise<void> {
  const unmet = new Map(tasks.map((task) => [task, task.needs?.length ?? 0]));
  const dependants = new Map(tasks.map((task): [string, Task[]] => [task.id, []]));
  for (const task of tasks) for (const need of task.needs ?? []) dependants.get(need)?.push(task);
  const ready = tasks.filter((task) => unmet.get(task) === 0);
  const waiting: { task: Task; halt: Halt }[] = [];
  /** The tasks that wait in their places. */
  const keeping: typeof waiting = [];
  let next = 0;
  let running = 0;
  let stop: unknown;

  return new Promise((resolve, reject) => {
    const unlisten = inbox.onNews(() => {
      for (const { task } of waiting.splice(0)) ready.push(task);
      if (stop === undefined) for (const { task } of keeping.splice(0)) void start(task);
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
      } catch (thrown) {
        const halt = thrown as Halt;
        const keeps = paced && isWaiting(halt) && halt.forTime;
        if (!isWaiting(halt)) stop = stronger(stop, halt);
        else if (inbox.news === news) (keeps ? keeping : waiting).push({ task, halt });
        else ready.splice(keeps ? next : ready.length, 0, task);
      }
      running--;
      advance();
    }

    function advance(): void {
      while (stop === undefined && running + keeping.length < concurrency && next < ready.length)
        void start(ready[next++] as Task);
      if (running > 0) return;
      unlisten();
      const halt = stronger(
        stop,
        (keeping[0] ?? waiting.find(({ halt }) => halt.forTime) ?? waiting[0])?.halt,
      );
      if (halt === undefined) resolve();
      else reject(halt);
    }

    advance();
  });
}
