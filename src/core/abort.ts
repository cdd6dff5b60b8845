import { setMaxListeners } from "node:events";

/** Settles as `work` does, or rejects with the signal's reason without waiting for it. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  // Any number of calls may share a signal, and past ten Node would warn of a leak.
  setMaxListeners(Number.POSITIVE_INFINITY, signal);
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
