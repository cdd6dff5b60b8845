import type { Memory } from "../core/memory.js";
import type { Engine } from "../runs/engine.js";
import type { FunctionTool } from "../tools/open.js";
export const openMemory = (_engine: () => Promise<Engine>) => ({
  memory: {} as Memory,
  tools: [] as FunctionTool[],
});
