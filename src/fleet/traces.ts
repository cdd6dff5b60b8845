import type { Engine } from "../runs/engine.js";
export const exportTraces = (_engine: Engine) => async () => {};
