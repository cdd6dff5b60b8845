import { CadreError, isCadreError, prospectsOf } from "../core/errors.js";
import { withoutImages } from "../core/images.js";
import type { Model } from "../core/model.js";

/** Each call tries `first`, and `second` at once if that fails. */
export function withFallback(first: Model, second: Model): Model {
  return {
    name: first.name,
    primary: first,
    address: first.address,
    vision: first.vision,
    get contextTokens() {
      return Math.min(first.contextTokens, second.contextTokens);
    },
    async call(request, signal, onText) {
      let begun = false;
      const watched = (delta: string) => {
        begun = true;
        onText?.(delta);
      };
      try {
        return await first.call(request, signal, onText && watched);
      } catch (fault) {
        if (signal.aborted || !isCadreError(fault)) throw fault;
        const asked = second.vision ? request : withoutImages(request);
        // Text that has gone out cannot be taken back, and another model's would not continue it.
        return second.call(asked, signal, begun ? undefined : onText).catch((other: unknown) => {
          if (signal.aborted || !isCadreError(other)) throw other;
          // Another try is worth making as soon as either of them may have recovered.
          const sooner = !fault.transient || (other.retryAfterMs ?? 0) < (fault.retryAfterMs ?? 0);
          const hope = other.transient && sooner ? other : fault;
          const message = `${fault.message} Its fallback failed too. ${other.message}`;
          throw new CadreError(hope.code, message, prospectsOf(hope));
        });
      }
    },
  };
}
