import type { Engine } from "../runs/engine.js";
export const sendNotices = (_engine: Engine) => async () => {};
