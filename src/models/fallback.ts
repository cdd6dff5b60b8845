import { CadreError, isCadreError } from "../core/errors.js";
import type { Model } from "../core/model.js";

/** Each call tries `first`, and `second` at once if that fails. */
export function withFallback(first: Model, second: Model): Model {
  return {
    contextTokens: Math.min(first.contextTokens, second.contextTokens),
    async call(request, signal) {
      try {
        return await first.call(request, signal);
      } catch (fault) {
        if (signal.aborted || !isCadreError(fault)) throw fault;
        return second.call(request, signal).catch((other: unknown) => {
          if (signal.aborted || !isCadreError(other)) throw other;
          // Another try is worth making if either of them may recover.
          const { code, transient, retryAfterMs } = other.transient && !fault.transient ? other : fault;
          const message = `${fault.message} Its fallback failed too. ${other.message}`;
          throw new CadreError(code, message, { transient, retryAfterMs });
        });
      }
    },
  };
}
