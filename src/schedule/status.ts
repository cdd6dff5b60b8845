import type { ScheduleStatus } from "../core/routine.js";
import type { Setup } from "../runs/company.js";
import type { Engine } from "../runs/engine.js";
export const scheduleStatuses = async (
  _setup: Setup,
  _engine: () => Promise<Engine>,
): Promise<ScheduleStatus[]> => [];
