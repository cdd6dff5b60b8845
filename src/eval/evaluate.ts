import { join, resolve } from "node:path";
import { errorFrom } from "../core/errors.js";
import type { Limits } from "../core/limits.js";
import type { Env } from "../core/settings.js";
import { type Cadre, type CadreOptions, openCadre, type Run, type RunEvent } from "../index.js";
import { type Call, capture } from "./capture.js";
import { type Case, DEFAULT_CASES } from "./cases.js";
import { onCopy } from "./copy.js";
import { flatAgent, HIERARCHY } from "./flat.js";
import { answerOf, judge } from "./judge.js";
import { type CaseList, readCases, select } from "./read.js";
import type { Contestant, Trial } from "./score.js";

export interface EvalOptions extends Pick<CadreOptions, "env" | "models" | "tools" | "onDownload"> {
  dir: string;
  /** The file of cases. */
  file?: string;
  /** Names and tags of the cases to run; all by default. */
  only?: string[];
  /** The organisation alone by default. */
  contestants?: Contestant[];
  /** Used by every agent, in place of its own. */
  model?: string;
  /** Laid over each case's own. */
  limits?: Limits;
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

/** A store of its own, and no notices. */
const APART: CadreOptions = { database: ":memory:", config: { notify: { on: [] } } };
const NO_TRACES: Env = { OTEL_EXPORTER_OTLP_ENDPOINT: "", OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "" };

async function using<T>(options: CadreOptions, work: (cadre: Cadre) => Promise<T>): Promise<T> {
  const cadre = await openCadre({ ...options, ...APART });
  try {
    return await work(cadre);
  } finally {
    await cadre.close();
  }
}

/** Holds the cases' tool names against the organisation's, before anything is spent. */
async function checkTools(list: CaseList, original: CadreOptions): Promise<void> {
  const placeholders = list.cases.flatMap(({ env }) => Object.entries(env)).filter(([, value]) => value);
  const env = { ...original.env, ...Object.fromEntries(placeholders) };
  const servers = new Set(list.patterns.map((pattern) => pattern.replace(/\.[^.]*$/, ".*")));
  const tools = await using({ ...original, env }, (cadre) => cadre.tools([...servers]));
  list.checkTools(tools.map(({ name }) => name));
}

/** Runs a case as if nobody watched: every call is approved, and questions get the case's answers in turn. */
async function play(cadre: Cadre, given: Case, options: EvalOptions, agents: Set<string>): Promise<Run> {
  const { model, limits, signal } = options;
  const onEvent = (event: RunEvent) => {
    agents.add(event.agent);
    options.onEvent?.(event);
  };
  const job = { request: given.request, model, yes: true, limits: { ...given.limits, ...limits } };
  let run = await cadre.run(job, { signal, onEvent });
  for (const answer of given.answers) {
    const question = run.pending.find(({ kind }) => kind === "question");
    if (!question) break;
    const { choices } = question;
    const choice = choices?.find((one) => one.toLowerCase().startsWith(answer.toLowerCase()));
    if (choices && !choice) break;
    await cadre.decide(question.id, { action: "answer", answer: choice ?? answer }, "eval");
    run = await cadre.resume(run.id, { signal, onEvent });
  }
  signal?.throwIfAborted();
  if (run.error?.code === "no_model") throw errorFrom(run.error);
  return run;
}

async function attempt(given: Case, contestant: Contestant, place: CadreOptions, options: EvalOptions) {
  const calls: Call[] = [];
  const agents = new Set<string>();
  const { models, tools, onDownload } = options;
  const intercept = capture(given, calls);
  return using({ ...place, models, tools, onDownload, intercept }, async (cadre): Promise<Trial> => {
    const began = performance.now();
    const run = await play(cadre, given, options, agents);
    const durationMs = Math.round(performance.now() - began);
    const { status, error, warnings, usage } = run;
    const about = { case: given.name, tags: given.tags, contestant };
    const course = { status, error, output: answerOf(run), warnings, agents: [...agents], calls };
    return { ...about, ...judge(given, run, calls), ...course, usage, durationMs };
  });
}

/** Runs each case on a fresh copy of the organisation, one at a time. */
export async function* evaluate(options: EvalOptions): AsyncGenerator<Trial> {
  const { file = join(options.dir, DEFAULT_CASES), contestants = ["organisation"] } = options;
  const list = readCases(file);
  const chosen = select(list.cases, options.only);
  const original = { dir: options.dir, env: options.env, models: options.models, tools: options.tools };
  const { organisation, env } = await using(original, async (cadre) => cadre);
  await checkTools(list, { ...original, env });
  for (const given of chosen) {
    for (const contestant of contestants) {
      options.signal?.throwIfAborted();
      const flat = contestant === "flat";
      const place = {
        env: { ...env, ...given.env, ...NO_TRACES },
        agents: flat ? [flatAgent(organisation)] : [],
      };
      // The file of cases holds the answers, so no agent may read it.
      const without = [resolve(file), ...(flat ? HIERARCHY : [])];
      yield await onCopy(resolve(options.dir), without, (dir) =>
        attempt(given, contestant, { ...place, dir }, options),
      );
    }
  }
}
