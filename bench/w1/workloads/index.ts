import type { Workload } from "../workload.js";
import { chain } from "./chain.js";
import { report } from "./report.js";
import { rows } from "./rows.js";

const WORKLOADS = { report, chain, rows };

/** Names a workload to another process. The number is the length of its tables, or the lamps in stock. */
export type Job = [name: keyof typeof WORKLOADS, size?: number];

export const workloadOf = ([name, size]: Job): Workload => WORKLOADS[name](size);
