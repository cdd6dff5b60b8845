import { Arguments } from "../parts/value.js";
import type { Deciding } from "./card.js";

const OUTCOMES = [
  ["done", "It went through"],
  ["retry", "It did not: send it again"],
  ["failed", "It did not: fail the step"],
] as const;

export function Settlement({ item, action, decide }: Deciding) {
  return (
    <>
      <Arguments args={item.args ?? {}} />
      <div class="buttons" aria-busy={action.busy}>
        {OUTCOMES.map(([outcome, label]) => (
          <button
            key={outcome}
            type="button"
            class="choice"
            onClick={() => action.run(() => decide({ action: "settle", outcome }))}
          >
            {label}
          </button>
        ))}
      </div>
    </>
  );
}
