import { join, resolve } from "node:path";
import { errorFrom } from "../core/errors.js";
import type { Limits } from "../core/limits.js";
import { type Decider, isAddressedTo } from "../core/people.js";
import { matchesTool } from "../core/permissions.js";
import type { Pending } from "../core/run.js";
import type { Env } from "../core/settings.js";
import { type Cadre, type CadreOptions, openCadre, type Run, type RunEvent } from "../index.js";
import { type Call, capture } from "./capture.js";
import { type Case, DEFAULT_CASES } from "./cases.js";
import { CaseClock } from "./clock.js";
import { onCopy } from "./copy.js";
import { flatAgent, HIERARCHY, waitTool, widenSkills } from "./flat.js";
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

/** A run that waits more often than this is left waiting. */
const MOST_SKIPS = 100;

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

/** The answer as the question takes it, or nothing if it is none of the question's choices. */
const choiceFor = ({ choices }: Pending, answer: string) =>
  choices ? choices.find((one) => one.toLowerCase().startsWith(answer.toLowerCase())) : answer;

/** Who decides an item in a case: one of its approvers, with a token that only the case's own store knows. */
async function deciderOf({ people }: Cadre, item: Pending): Promise<Decider> {
  const approver = people.list().find((person) => isAddressedTo(item, person));
  return approver ? { token: (await people.createToken(approver.name)).token } : "eval";
}

/**
 * Runs a case as if nobody watched: every call is approved, questions get the case's answers in turn,
 * and a wait for a time is skipped.
 */
async function play(cadre: Cadre, given: Case, clock: CaseClock, options: EvalOptions): Promise<Run> {
  const { model, limits, signal, onEvent } = options;
  const { request, history, now } = given;
  const job = { request, history, now, model, yes: true, limits: { ...given.limits, ...limits } };
  const answers = [...given.answers];
  let run = await cadre.run(job, { signal, onEvent });
  while (run.status === "waiting") {
    const question = run.pending.find(({ kind }) => kind === "question");
    // A call that would really be made stays with its approvers.
    const approval = run.pending.find(
      ({ kind, approvers, tool = "" }) => kind === "approval" && approvers && !matchesTool(given.real, tool),
    );
    if (approval) {
      await cadre.decide(approval.id, { action: "approve" }, await deciderOf(cadre, approval));
      run = await cadre.resume(run.id, { signal, onEvent });
    } else if (question) {
      const next = answers.shift();
      const answer = next === undefined ? undefined : choiceFor(question, next);
      if (answer === undefined) break;
      await cadre.decide(question.id, { action: "answer", answer }, await deciderOf(cadre, question));
      run = await cadre.resume(run.id, { signal, onEvent });
    } else if (run.wakeAt && run.pending.length === 0 && clock.skips < MOST_SKIPS) {
      clock.skip(Date.parse(run.wakeAt) - Date.now());
      run = await cadre.resume(run.id, { signal, onEvent, now: clock.now });
    } else break;
  }
  signal?.throwIfAborted();
  if (run.error?.code === "no_model") throw errorFrom(run.error);
  return run;
}

async function attempt(given: Case, contestant: Contestant, place: CadreOptions, options: EvalOptions) {
  const calls: Call[] = [];
  const agents = new Set<string>();
  const clock = new CaseClock(given.now);
  const onEvent = (event: RunEvent) => {
    agents.add(event.agent);
    if (event.type === "model.started") clock.beginTurn();
    options.onEvent?.(event);
  };
  const { models, onDownload } = options;
  const tools = [...(options.tools ?? []), ...(contestant === "flat" ? [waitTool(clock)] : [])];
  const intercept = capture(given, calls, clock);
  return using({ ...place, models, tools, onDownload, intercept }, async (cadre): Promise<Trial> => {
    const began = performance.now();
    const run = await play(cadre, given, clock, { ...options, onEvent });
    const durationMs = Math.round(performance.now() - began);
    const { status, outcome, error, warnings, usage } = run;
    const about = { case: given.name, tags: given.tags, contestant };
    const course = { status, outcome, error, output: answerOf(run), warnings, agents: [...agents], calls };
    return { ...about, ...judge(given, run, calls), ...course, usage, durationMs };
  });
}

export interface Evaluation {
  /** The cases that `only` chose. */
  cases: Case[];
  /** Runs one case on a fresh copy of the organisation. Several may run at once, each with its own `models`. */
  run(given: Case, contestant: Contestant, own?: Pick<EvalOptions, "models">): Promise<Trial>;
}

/** Reads the cases and checks them against the organisation. It calls no model. */
export async function prepare(options: EvalOptions): Promise<Evaluation> {
  const { file = join(options.dir, DEFAULT_CASES) } = options;
  const list = readCases(file);
  const cases = select(list.cases, options.only);
  const original = { dir: options.dir, env: options.env, models: options.models, tools: options.tools };
  const { organisation, env } = await using(original, async (cadre) => cadre);
  await checkTools(list, { ...original, env });
  return {
    cases,
    async run(given, contestant, own) {
      options.signal?.throwIfAborted();
      const flat = contestant === "flat";
      const place = {
        env: { ...env, ...given.env, ...NO_TRACES },
        agents: flat ? [flatAgent(organisation)] : [],
      };
      // The file of cases holds the answers, so no agent may read it.
      const without = [resolve(file), ...(flat ? HIERARCHY : [])];
      return onCopy(resolve(options.dir), without, (dir) => {
        if (flat) widenSkills(dir);
        return attempt(given, contestant, { ...place, dir }, { ...options, ...own });
      });
    },
  };
}

/** Runs each case for each contestant, one at a time. */
export async function* evaluate(options: EvalOptions): AsyncGenerator<Trial> {
  const { contestants = ["organisation"] } = options;
  const { cases, run } = await prepare(options);
  for (const given of cases) for (const contestant of contestants) yield await run(given, contestant);
}
