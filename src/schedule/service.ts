import type { Service, ServiceOptions } from "../api.js";
import type { Engine } from "../runs/engine.js";
export const startService = (_engine: Engine, _options: ServiceOptions): Promise<Service> =>
  Promise.reject(new Error("Not built yet."));
