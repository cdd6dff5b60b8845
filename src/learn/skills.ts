import type { Engine } from "../runs/engine.js";
export type Skills = object;
export const openSkills = (_engine: () => Promise<Engine>): Skills => ({});
