import { checkLedger } from "./ledger.js";
import type { Reply } from "./prompt.js";
import { playCadre } from "./script/cadre.js";
import { playRival } from "./script/rivals.js";
import { look, type Sight } from "./script/sight.js";
import type { Contestant } from "./stage.js";
import { makeData } from "./workload.js";

function entry(name: string, adapter: string, play: (sight: Sight) => Reply, rows?: number): Contestant {
  const data = makeData(rows);
  return {
    name,
    rows,
    adapter: new URL(adapter, import.meta.url),
    script: (body, text) => play(look(data, body, text)),
    check: checkLedger,
  };
}

const FORMS = { plan: "Cadre, mode: plan", default: "Cadre, default", graph: "Cadre, written graph" };

export const cadre = (form: keyof typeof FORMS, rows?: number): Contestant => ({
  ...entry(FORMS[form], "cadre.ts", playCadre, rows),
  form,
});

const rival = (name: string, file: string) => entry(name, `../rivals/${file}.ts`, playRival);

export const PLANNED = cadre("plan");
export const DEFAULT = cadre("default");
export const WRITTEN = cadre("graph");

export const LANGCHAIN = rival("langchain subagents", "langchain");
export const OPENAI = rival("OpenAI Agents", "openai");
const SUPERVISOR = rival("langgraph-supervisor", "supervisor");
const DEEPAGENTS = rival("deepagents", "deepagents");
const MASTRA = rival("Mastra", "mastra");
const CREWAI = process.env.CREWAI_PYTHON ? [rival("CrewAI", "crewai")] : [];

export const RIVALS = [LANGCHAIN, SUPERVISOR, DEEPAGENTS, OPENAI, MASTRA, ...CREWAI];

/** The rivals that can keep checkpoints, with that switched on. */
export const DURABLE = [LANGCHAIN, SUPERVISOR, DEEPAGENTS, { ...MASTRA, form: "durable" }];

/** No rival: a fixed graph with no director, and so the least that the job can cost. */
export const FLOOR = rival("LangGraph by hand", "by-hand");
