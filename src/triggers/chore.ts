import { messageOf } from "../core/errors.js";

export interface Chore {
  /** Resolves when the turn in progress is over. */
  stop(): Promise<void>;
}

/**
 * Does `work` now, and again `everyMs` after each turn has ended. A fault does not stop it, and one that
 * lasts is told once.
 */
export function repeat(
  everyMs: number,
  work: () => Promise<void>,
  onFault: (message: string) => void,
): Chore {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  let lastFault: string | undefined;

  async function takeTurn(): Promise<void> {
    try {
      await work();
      lastFault = undefined;
    } catch (error) {
      if (messageOf(error) !== lastFault) onFault(messageOf(error));
      lastFault = messageOf(error);
    }
    if (!stopped) timer = setTimeout(() => (turn = takeTurn()), everyMs);
  }

  let turn = takeTurn();
  return {
    stop() {
      stopped = true;
      clearTimeout(timer);
      return turn;
    },
  };
}
