import type { Cadre, RunOptions, Service } from "./api.js";
import { named, parsed, wrongCall } from "./core/calls.js";
import { nowSchema } from "./core/clock.js";
import { CadreError, suggest } from "./core/errors.js";
import { limitsSchema } from "./core/limits.js";
import { toolName } from "./core/permissions.js";
import type { Job, Run } from "./core/run.js";
import type { Signal } from "./core/signals.js";
import { spendingRangeSchema } from "./core/spending.js";
import type { Intercept, Question } from "./core/tool.js";
import { whoAmI } from "./core/user.js";
import { vet } from "./effects/approval.js";
import { bindingRules } from "./effects/approvers.js";
import { findTool } from "./effects/grant.js";
import { unitOf } from "./embed/unit.js";
import { readModelCall } from "./journal/prompts.js";
import { readResult } from "./journal/results.js";
import { openMemory } from "./memory/memory.js";
import type { GivenModel, ModelOptions } from "./models/open.js";
import { openPeople } from "./notices/people.js";
import type { Source } from "./org/load.js";
import { openSkills } from "./routines/learn/skills.js";
import { openRoutines } from "./routines/routines.js";
import { routineTools } from "./routines/tools.js";
import { defaultModel, listTools, unconfigured } from "./runs/check.js";
import { Company } from "./runs/company.js";
import { createRun } from "./runs/create.js";
import { decide, prepare } from "./runs/decide.js";
import { announceQueued, createEngine, drain, type Engine, rowOf } from "./runs/engine.js";
import { type Carrying, cancel, carryOn } from "./runs/follow.js";
import { stateOf, waitingItems } from "./runs/inbox.js";
import type { Logger } from "./runs/log.js";
import { openLogins } from "./runs/logins.js";
import { openPrompts } from "./runs/prompts.js";
import { prune } from "./runs/prune.js";
import { rerun } from "./runs/rerun.js";
import { signal } from "./runs/signal.js";
import { type EventRange, eventsOf, streamOf } from "./runs/stream.js";
import { show, summaryOf } from "./runs/view.js";
import { warmUp } from "./runs/warm-up.js";
import { openStore } from "./store/open.js";
import { askUser } from "./tools/ask-user.js";
import type { GivenTool } from "./tools/open.js";

export interface CadreOptions
  extends Omit<Source, "dir" | "read" | "despiteFaults" | "toolNames" | "modelNames"> {
  /** The organisation's folder; the current one by default. With `agents` and no `dir`, no files are read. */
  dir?: string;
  tools?: GivenTool[];
  /** Sees each tool call that the gate lets through, and may reply in the tool's place. */
  intercept?: Intercept;
  /** By name. `default` serves the agents that name none. */
  models?: Record<string, GivenModel>;
  /** A winston logger to use in place of `.cadre/logs/`. */
  logger?: Logger;
  /** Hears how the download of a local model is going. */
  onDownload?: ModelOptions["progress"];
  /** With this, files that have faults open too, but only for looking at runs and stopping them. It hears the faults. */
  onFault?(fault: CadreError): void;
}

const OPTIONS =
  "dir env agents skills graphs config servers database tools models intercept logger onDownload onFault".split(
    " ",
  );

/** A setting that is silently ignored could be a `deny` rule. */
function checkOptions(options: CadreOptions): void {
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown === undefined) return;
  const hint = `${suggest(unknown, OPTIONS)} The settings of cadre.yaml go under \`config\`.`;
  throw new CadreError("invalid_call", `openCadre has no option "${unknown}". ${hint}`);
}

/** Opens an organisation. Its store, servers and models are each opened when first needed. */
export async function openCadre(options: CadreOptions = {}): Promise<Cadre> {
  checkOptions(options);
  const {
    dir = ".",
    tools: own = [],
    models = {},
    intercept,
    logger,
    onDownload,
    onFault,
    ...definitions
  } = options;
  const remembered = openMemory(() => engine());
  const tools = [askUser, ...remembered.tools, ...own];
  const routines = openRoutines(engine, run);
  const names = { toolNames: own.map(({ name }) => name), modelNames: Object.keys(models) };
  const source = { ...definitions, ...names, dir, read: options.dir !== undefined || !options.agents };
  const documents = async () => (await engine()).store.documents;
  const company: Company = await Company.open({
    source: { ...source, despiteFaults: onFault !== undefined },
    models,
    tools: [...tools, ...routineTools(engine, routines)],
    intercept,
    onDownload,
    documents,
  });
  if (company.setup.fault) onFault?.(company.setup.fault);
  const services = new Set<Service>();
  const carried = new Set<Promise<Run>>();
  const closers: (() => Promise<void>)[] = [];
  let opening: Promise<Engine> | undefined;
  let closing: Promise<void> | undefined;

  async function start(): Promise<Engine> {
    if (closing) throw wrongCall("This Cadre has been closed.");
    const { settings } = company.setup;
    const store = await openStore({ dir: settings.dir, database: settings.database });
    const started = createEngine(company, store);
    const log = (await import("./runs/log.js")).openLog(settings, logger);
    started.listeners.add(log.write);
    closers.push(log.close, () => started.accounts.flush().catch(() => {}));
    if (settings.env.OTEL_EXPORTER_OTLP_ENDPOINT || settings.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) {
      closers.push((await import("./monitoring/traces.js")).exportTraces(started));
    }
    closers.push((await import("./notices/notify.js")).sendNotices(started));
    return started;
  }

  function engine(): Promise<Engine> {
    opening ??= start().catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  }

  /** `close` keeps the store open until the caller has been given the run as it was left. */
  function carry(ready: Engine, id: string, carrying: Carrying): Promise<Run> {
    const left = carryOn(ready, id, carrying)
      .then(() => show(ready, id))
      .finally(() => carried.delete(left));
    carried.add(left);
    return left;
  }

  async function run(job: string | Job, carrying: RunOptions = {}): Promise<Run> {
    // The driver would do this too, but only once the store and LangChain have loaded.
    warmUp(company.setup, job);
    const ready = await engine();
    const { id } = await createRun(ready, job, { here: true });
    return carry(ready, id, carrying);
  }

  async function close(): Promise<void> {
    const opened = await opening?.catch(() => undefined);
    if (opened) opened.closing = true;
    await Promise.all([...[...services].map((service) => service.stop()), opened && drain(opened)]);
    await Promise.allSettled(carried);
    await Promise.all([company.close(), opened?.flushTraces?.(), ...closers.map((closer) => closer())]);
    await opened?.store.close();
  }

  const cadre: Cadre = {
    dir: company.setup.settings.dir,
    get organisation() {
      return company.setup.organisation;
    },
    get env() {
      return company.setup.settings.env;
    },
    get director() {
      return cadre.unit(company.setup.organisation.director);
    },
    memory: remembered.memory,
    logins: openLogins(company, engine),
    prompts: openPrompts({
      servers: () =>
        Object.entries(company.setup.settings.servers).flatMap(([name, { bundled }]) =>
          bundled ? [] : name,
        ),
      tools: (patterns) => cadre.tools(patterns),
      call: (name, args) => cadre.callTool(name, args),
    }),
    people: openPeople(company, engine),
    inbox: {
      list: async () => waitingItems(await engine()),
      state: async (id) => stateOf(await engine(), id),
      check: async (id, decision, by = whoAmI()) => void (await prepare(await engine(), id, decision, by)),
    },
    skills: openSkills(engine),
    routines,
    check: () =>
      company.using(async (setup) => {
        if (setup.fault) throw setup.fault;
        const [unattended, rules, { needs, warnings: lacks }] = await Promise.all([
          import("./triggers/check.js").then(({ scheduleWarnings }) => scheduleWarnings(setup)),
          import("./runs/rule-check.js").then(({ ruleWarnings }) => ruleWarnings(setup)),
          import("./runs/skill-needs.js").then(({ checkNeeds }) => checkNeeds(setup)),
        ]);
        return {
          warnings: [...setup.warnings, ...unconfigured(setup), ...lacks, ...rules, ...unattended],
          ...(needs.length > 0 && { needs }),
          model: defaultModel(setup),
          schedules: (await import("./triggers/status.js")).upcoming(setup),
        };
      }),
    async doctor({ signal = new AbortController().signal, quick = false } = {}) {
      const [{ doctor }, { warnings }] = await Promise.all([
        import("./runs/doctor/doctor.js"),
        cadre.check(),
      ]);
      return company.using((setup) => doctor(setup, names.modelNames, warnings, { signal, quick }));
    },
    install: async (skill, more) =>
      (await import("./runs/skill-needs.js")).installSkills(company.setup, skill, more),
    reload: () => company.reload(),
    run,
    stream: ((job: string | Job, options = {}) =>
      streamOf((carrying) => run(job, carrying), options)) as Cadre["stream"],
    async submit(job) {
      const ready = await engine();
      const { id, created } = await createRun(ready, job);
      const queued = await show(ready, id);
      if (created) announceQueued(ready, id);
      return queued;
    },
    async resume(id, { limits, yes, now, ...carrying } = {}) {
      return carry(await engine(), id, {
        ...carrying,
        unattended: (await engine()).queueListeners.size > 0,
        reopening: {
          limits: parsed(limitsSchema, limits ?? {}),
          yes,
          now: parsed(nowSchema.optional(), now),
        },
      });
    },
    decide: async (id, decision, by = whoAmI()) => cadre.show(await decide(await engine(), id, decision, by)),
    signal: async (event: Signal | string, key: Signal["key"] = "", data?: Signal["data"], more?: object) =>
      signal(await engine(), typeof event === "string" ? { event, key, data, ...more } : event),
    webhook: async (graph, request) =>
      (await import("./triggers/webhook.js")).webhook(await engine(), graph, request),
    triggers: async () => (await import("./triggers/events.js")).triggerStatuses(company.setup, engine),
    async cancel(id) {
      await cancel(await engine(), id);
      return cadre.show(id);
    },
    rerun: async (id, choice = {}) => cadre.show(await rerun(await engine(), id, choice)),
    save: async (id, choice) => (await import("./routines/save/save.js")).save(await engine(), id, choice),
    prune: async (policy = {}) => prune(await engine(), policy),
    show: async (id) => show(await engine(), id),
    runs: async (filter) => (await (await engine()).store.listRuns(filter)).map(summaryOf),
    threads: async (range) => (await engine()).store.listThreads(range),
    async diagram(of) {
      const { graphDiagram, runDiagram } = await import("./runs/diagram.js");
      if ("run" in of) return runDiagram(await engine(), of.run);
      return graphDiagram(named("graph", of.graph, company.setup.organisation.graphs));
    },
    events: async function* (id: string, range: EventRange = {}) {
      yield* eventsOf(await engine(), id, range);
    } as Cadre["events"],
    async result(id, resultId) {
      const ready = await engine();
      const { output, text } = await readResult(ready.store, (await rowOf(ready, id)).id, resultId);
      return { output, text };
    },
    modelCall: async (id, call) => readModelCall((await engine()).store, id, call),
    schedules: async () => (await import("./triggers/status.js")).scheduleStatuses(company.setup, engine),
    spending: async (range = {}) => (await engine()).accounts.read(parsed(spendingRangeSchema, range)),
    tools(patterns, onProblem) {
      const all = [
        ...Object.keys(company.setup.settings.servers).map((server) => `${server}.*`),
        ...tools.map(({ name }) => name),
      ];
      return company.using((setup) => listTools(setup, patterns ?? all, onProblem));
    },
    callTool: (name, args, { signal = new AbortController().signal } = {}) =>
      company.using(async ({ tools, settings, redact }) => {
        const tool = await findTool(tools, toolName(name));
        vet([settings.permissions], tool, args, settings);
        if (bindingRules([settings.permissions], tool, args, settings).length > 0)
          throw new CadreError("forbidden", `This call to ${tool.name} has approvers, so it needs a run.`);
        const ask = ({ question }: Question) =>
          Promise.reject(
            new CadreError(
              "unanswered",
              redact(`${name} asks a question, so it needs a run. It asks: ${question}`),
            ),
          );
        return redact(await tools.call(tool.name, args, { signal, ask, context: {}, progress() {} }));
      }),
    unit: (name) => unitOf(named("agent", name, company.setup.organisation.agents), { company, engine, run }),
    async serve(choices = {}) {
      const service = await (await import("./triggers/service.js")).startService(await engine(), choices);
      services.add(service);
      return service;
    },
    close: () => (closing ??= close()),
  };
  return cadre;
}
