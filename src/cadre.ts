import { userInfo } from "node:os";
import type { Cadre, RunOptions, Service } from "./api.js";
import { CadreError, suggest } from "./core/errors.js";
import { limitsSchema } from "./core/limits.js";
import { toolName } from "./core/permissions.js";
import type { Job, Run } from "./core/run.js";
import type { Intercept } from "./core/tool.js";
import { readResult } from "./journal/results.js";
import { openSkills } from "./learn/skills.js";
import { openMemory } from "./memory/memory.js";
import type { GivenModel, ModelOptions } from "./models/open.js";
import type { Source } from "./org/load.js";
import { defaultModel, listTools, unconfigured } from "./runs/check.js";
import { Company } from "./runs/company.js";
import { createRun, named, parsed } from "./runs/create.js";
import { decide } from "./runs/decide.js";
import { unitOf } from "./runs/embed/unit.js";
import { announceQueued, createEngine, drain, type Engine, rowOf } from "./runs/engine.js";
import { type Carrying, cancel, carryOn, eventsOf, streamOf } from "./runs/follow.js";
import type { Logger } from "./runs/log.js";
import { prune } from "./runs/prune.js";
import { rerun } from "./runs/rerun.js";
import { show, summaryOf } from "./runs/view.js";
import { openStore } from "./store/open.js";
import { askUser } from "./tools/ask-user.js";
import { vet } from "./tools/gate/approval.js";
import { findTool } from "./tools/gate/grant.js";
import type { GivenTool } from "./tools/open.js";

export interface CadreOptions extends Omit<Source, "dir" | "read" | "toolNames" | "modelNames"> {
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
}

const OPTIONS =
  "dir env agents skills graphs config servers database tools models intercept logger onDownload".split(" ");

/** A setting that is silently ignored could be a `deny` rule. */
function checkOptions(options: CadreOptions): void {
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown === undefined) return;
  const hint = `${suggest(unknown, OPTIONS)} The settings of cadre.yaml go under \`config\`.`;
  throw new CadreError("invalid_call", `openCadre has no option "${unknown}". ${hint}`);
}

function whoAmI(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "user";
  }
}

/** Opens an organisation. Its store, servers and models are each opened when first needed. */
export async function openCadre(options: CadreOptions = {}): Promise<Cadre> {
  checkOptions(options);
  const { dir = ".", tools: own = [], models = {}, intercept, logger, onDownload, ...definitions } = options;
  const remembered = openMemory(() => engine());
  const tools = [askUser, ...remembered.tools, ...own];
  const names = { toolNames: own.map(({ name }) => name), modelNames: Object.keys(models) };
  const source = { ...definitions, ...names, dir, read: options.dir !== undefined || !options.agents };
  const company = await Company.open({ source, models, tools, intercept, onDownload });
  const services = new Set<Service>();
  const carried = new Set<Promise<Run>>();
  const closers: (() => Promise<void>)[] = [];
  let opening: Promise<Engine> | undefined;
  let closing: Promise<void> | undefined;

  async function start(): Promise<Engine> {
    const { settings } = company.setup;
    const store = await openStore({ dir: settings.dir, database: settings.database });
    const started = createEngine(company, store);
    const log = (await import("./runs/log.js")).openLog(settings, logger);
    started.listeners.add(log.write);
    closers.push(log.close);
    if (settings.env.OTEL_EXPORTER_OTLP_ENDPOINT || settings.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) {
      closers.push((await import("./fleet/traces.js")).exportTraces(started));
    }
    closers.push((await import("./schedule/notify.js")).sendNotices(started));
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
    const ready = await engine();
    const { id } = await createRun(ready, job, { here: true });
    return carry(ready, id, carrying);
  }

  async function close(): Promise<void> {
    const opened = await opening?.catch(() => undefined);
    if (opened) opened.closing = true;
    await Promise.all([...[...services].map((service) => service.stop()), opened && drain(opened)]);
    await Promise.allSettled(carried);
    await Promise.all([company.close(), ...closers.map((closer) => closer())]);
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
    skills: openSkills(engine),
    check: () =>
      company.using(async (setup) => {
        const unattended = await (await import("./schedule/check.js")).scheduleWarnings(setup);
        return {
          warnings: [...setup.warnings, ...unconfigured(setup), ...unattended],
          model: defaultModel(setup),
          schedules: (await import("./schedule/status.js")).upcoming(setup),
        };
      }),
    reload: () => company.reload(),
    run,
    stream: (job, { signal } = {}) => streamOf((carrying) => run(job, carrying), signal),
    async submit(job) {
      const ready = await engine();
      const { id, created } = await createRun(ready, job);
      const queued = await show(ready, id);
      if (created) announceQueued(ready, id);
      return queued;
    },
    async resume(id, { limits, yes, ...carrying } = {}) {
      return carry(await engine(), id, {
        ...carrying,
        reopening: { limits: parsed(limitsSchema, limits ?? {}), yes },
      });
    },
    decide: async (id, decision, by = whoAmI()) => cadre.show(await decide(await engine(), id, decision, by)),
    async cancel(id) {
      await cancel(await engine(), id);
      return cadre.show(id);
    },
    rerun: async (id, choice = {}) => cadre.show(await rerun(await engine(), id, choice)),
    save: async (id, choice) => (await import("./runs/save/save.js")).save(await engine(), id, choice),
    prune: async (policy = {}) => prune(await engine(), policy),
    show: async (id) => show(await engine(), id),
    runs: async (filter) => (await (await engine()).store.listRuns(filter)).map(summaryOf),
    async *events(id, range = {}) {
      yield* eventsOf(await engine(), id, range);
    },
    async result(id, resultId) {
      const ready = await engine();
      const { output, text } = await readResult(ready.store, (await rowOf(ready, id)).id, resultId);
      return { output, text };
    },
    schedules: async () => (await import("./schedule/status.js")).scheduleStatuses(company.setup, engine),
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
        vet([settings.permissions], tool, args);
        const ask = () =>
          Promise.reject(new CadreError("unanswered", `${name} asks a question, so it needs a run.`));
        return redact(await tools.call(tool.name, args, { signal, ask, progress() {} }));
      }),
    unit: (name) => unitOf(named("agent", name, company.setup.organisation.agents), engine),
    async serve(choices = {}) {
      const service = await (await import("./schedule/service.js")).startService(await engine(), choices);
      services.add(service);
      return service;
    },
    close: () => (closing ??= close()),
  };
  return cadre;
}
