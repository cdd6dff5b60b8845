import { createHash } from "node:crypto";

/** Random choices that depend on their labels alone, so that they do not shift with timing. */
export function dice(...labels: unknown[]) {
  let throws = 0;
  const next = () =>
    createHash("sha256")
      .update(JSON.stringify([labels, throws++]))
      .digest()
      .readUInt32BE() /
    2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (probability: number) => next() < probability,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)] as T,
  };
}

export type Dice = ReturnType<typeof dice>;
