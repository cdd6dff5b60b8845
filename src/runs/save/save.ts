import type { Saved, SaveOptions } from "../../core/routine.js";
import type { Engine } from "../engine.js";
export const save = (_engine: Engine, _id: string, _options: SaveOptions): Promise<Saved> =>
  Promise.reject(new Error("Not built yet."));
