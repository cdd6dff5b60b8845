export type { Cadre, RunOptions, Service, ServiceOptions } from "./api.js";
export { type CadreOptions, openCadre } from "./cadre.js";
export { CadreError, type ErrorCode } from "./core/errors.js";
export type { RunEvent } from "./core/events.js";
export type { Decision, Job, Pending, Run, RunSummary } from "./core/run.js";
export type { AgentDefinition, GraphDefinition, SkillDefinition } from "./org/load.js";
export type { Unit } from "./runs/embed/unit.js";
export type { FunctionTool } from "./tools/open.js";
