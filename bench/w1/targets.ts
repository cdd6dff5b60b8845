/** The most that a run of W1 may cost when Cadre plans it live. */
export const MOST = { calls: 12, prompt: 12_000, completion: 1200, depth: 7, storedBytes: 250_000 };
