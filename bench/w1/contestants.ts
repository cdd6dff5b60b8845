import { checkLedger } from "./ledger.js";
import type { Reply } from "./prompt.js";
import { playCadre } from "./script/cadre.js";
import { playFlat, playRival } from "./script/rivals.js";
import { look, type Sight } from "./script/sight.js";
import type { Contestant } from "./stage.js";
import { type Job, workloadOf } from "./workloads/index.js";

/** Everybody who can do a job. The written graphs and CrewAI know only the report. */
export function fieldFor(job: Job) {
  const workload = workloadOf(job);
  const entry = (
    name: string,
    adapter: string,
    play: (sight: Sight) => Reply,
    form?: string,
  ): Contestant => ({
    name,
    job,
    form,
    adapter: new URL(adapter, import.meta.url),
    script: (body, text) => play(look(workload, body, text)),
    check: (dir, weeks) => checkLedger(workload, dir, weeks),
  });
  const cadre = (name: string, form: string) => entry(`Cadre, ${name}`, "cadre.ts", playCadre, form);
  const rival = (name: string, file: string, form?: string) =>
    entry(name, `../rivals/${file}.ts`, playRival, form);
  const flat = (name: string, form?: string) => entry(name, "../rivals/flat.ts", playFlat, form);

  const langchain = rival("langchain subagents", "langchain");
  const openai = rival("OpenAI Agents", "openai");
  const others = [rival("langgraph-supervisor", "supervisor"), rival("deepagents", "deepagents")];
  const crewai = process.env.CREWAI_PYTHON && job[0] === "report" ? [rival("CrewAI", "crewai")] : [];
  return {
    usual: cadre("default", "default"),
    planned: cadre("mode: plan", "plan"),
    written: cadre("written graph", "graph"),
    langchain,
    openai,
    /** The hierarchical rivals, with their own switches and hooks. */
    shipped: [langchain, openai, ...others, rival("Mastra", "mastra"), ...crewai],
    /** The other rivals that can keep checkpoints, with that switched on. */
    durable: [...others, rival("Mastra, with a durable director", "mastra", "durable")],
    /** The best two, with code of ours that fills placeholders. */
    custom: [
      rival("langchain subagents, custom code", "langchain", "custom"),
      rival("OpenAI Agents, custom code", "openai", "custom"),
    ],
    flat: [flat("One flat agent"), flat("One flat agent, custom code", "custom")],
    /** A fixed graph with no director, and so the least that the job can cost. */
    byHand: rival("LangGraph by hand", "by-hand"),
  };
}

export const W1 = fieldFor(["report"]);
