import { untilAborted } from "../core/abort.js";
import { type Duration, LONGEST_TIMER_MS, toMs } from "../core/duration.js";
import { CadreError } from "../core/errors.js";

export const DEFAULT_TIMEOUT = "5m";

/**
 * Runs one model call under a time limit. `work` gets a signal of its own, since the SDKs leave
 * their listeners on whichever signal they are given, and the caller's lasts for a whole run.
 */
export async function withDeadline<T>(
  model: { name: string; timeout?: Duration },
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const timeoutMs = Math.min(toMs(model.timeout ?? DEFAULT_TIMEOUT), LONGEST_TIMER_MS);
  const own = new AbortController();
  const cancel = () => own.abort(signal.reason);
  const timer = setTimeout(() => {
    const message = `${model.name} gave no reply within ${timeoutMs / 1000} s. If it needs longer, raise its \`timeout\` in cadre.yaml.`;
    own.abort(new CadreError("model_unavailable", message, { transient: true, outage: "silent" }));
  }, timeoutMs);
  signal.addEventListener("abort", cancel, { once: true });
  try {
    return await untilAborted(work(own.signal), own.signal);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
  }
}
