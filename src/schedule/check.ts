import type { Setup } from "../runs/company.js";
export const scheduleWarnings = async (_setup: Setup): Promise<string[]> => [];
