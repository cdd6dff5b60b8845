import { Gauge, Registry } from "prom-client";
import type { Engine } from "../runs/engine.js";

export function openMetrics(engine: Engine): { text(): Promise<string>; close(): void } {
  const registry = new Registry();
  new Gauge({
    name: "cadre_runs_in_progress",
    help: "Runs that this process is carrying on.",
    registers: [registry],
    collect() {
      this.set(engine.driving.size);
    },
  });
  return { text: () => registry.metrics(), close: () => registry.clear() };
}
