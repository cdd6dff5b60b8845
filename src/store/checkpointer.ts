import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";

type Guard = <T>(call: () => Promise<T>) => Promise<T>;

/** Gives the calls that a running graph makes the store's own retries and errors. Each is safe to repeat. */
export function guardCheckpointer(saver: BaseCheckpointSaver, guard: Guard): BaseCheckpointSaver {
  const guarded =
    <Args extends unknown[], T>(method: (...args: Args) => Promise<T>) =>
    (...args: Args) =>
      guard(() => method.apply(saver, args));
  saver.getTuple = guarded(saver.getTuple);
  saver.put = guarded(saver.put);
  saver.putWrites = guarded(saver.putWrites);
  saver.deleteThread = guarded(saver.deleteThread);
  return saver;
}
