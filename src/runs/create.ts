import { randomBytes } from "node:crypto";
import { conflict, named, parsed, wrongCall } from "../core/calls.js";
import { messageOf, suggest } from "../core/errors.js";
import { resolveInputs, unknownInput } from "../core/inputs.js";
import type { Organisation } from "../core/organisation.js";
import { type Job, jobSchema } from "../core/run.js";
import type { Seed } from "../core/store.js";
import { userOf } from "../core/user.js";
import { zoneFault } from "../org/graphs.js";
import { keepAttachments } from "./attachments.js";
import { type Engine, rowOf } from "./engine.js";
import { followingPlan } from "./seen-plan.js";

/** Returns the job with its names checked and its inputs typed. Throws if it cannot run. */
function checkJob(organisation: Organisation, given: string | Job): Job {
  const job = parsed(jobSchema, typeof given === "string" ? { request: given } : given);
  const agent = named("agent", job.agent ?? organisation.director, organisation.agents);
  const badZone = zoneFault(job.slot?.timezone);
  if (badZone) throw wrongCall(badZone);
  if (job.graph === undefined) {
    if (job.request === undefined && job.skill === undefined)
      throw wrongCall("Give a request, or the name of a graph.");
    if (job.skill !== undefined && !agent.skills.includes(job.skill)) {
      throw wrongCall(
        `${agent.name} does not have the skill "${job.skill}". ${suggest(job.skill, agent.skills)}`,
      );
    }
    return job;
  }
  if (job.request !== undefined || job.skill !== undefined || agent.name !== organisation.director) {
    throw wrongCall("A graph takes inputs, and no request, agent or skill.");
  }
  if (job.attachments?.length) throw wrongCall("A graph takes inputs, and no attachments.");
  const { name, inputs } = named("graph", job.graph, organisation.graphs);
  const unknown = unknownInput(`The graph ${name}`, inputs, Object.keys(job.inputs ?? {}));
  if (unknown) throw wrongCall(unknown);
  try {
    return { ...job, inputs: resolveInputs(`The graph ${name}`, inputs, job.inputs ?? {}) };
  } catch (error) {
    throw wrongCall(messageOf(error));
  }
}

interface Creation {
  /** This process will drive the run, so a missing model is refused at once. */
  here?: boolean;
  /** The id was made for a host's task, which another user may be resuming. */
  rejoins?: boolean;
  rerun?: { of: string; seed: Seed };
}

/** Stores a queued run, with its own copy of the organisation. An id that is in use stores nothing. */
export async function createRun(
  engine: Engine,
  given: string | Job,
  { here, rejoins, rerun }: Creation = {},
): Promise<{ id: string; created: boolean }> {
  if (engine.closing) throw wrongCall("This Cadre has been closed.");
  if (engine.company.setup.fault) throw engine.company.setup.fault;
  const { organisation, copy, redact, models, settings } = engine.company.setup;
  const plan = typeof given === "string" || rerun ? undefined : given?.plan;
  const seen = plan === undefined ? undefined : await followingPlan(engine, plan, parsed(jobSchema, given));
  const seed = rerun?.seed ?? seen?.seed;
  const { attachments, ...checked } = checkJob(organisation, seen?.job ?? given);
  // A run that begins from another has its attachments among the results that it keeps.
  const kept = attachments?.length && !seed ? await keepAttachments(attachments, redact) : undefined;
  const job: Job = {
    ...redact(checked),
    ...(attachments?.length && { attachments: kept?.attachments ?? attachments }),
  };
  const agent = named("agent", job.agent ?? organisation.director, organisation.agents);
  if (here && job.graph === undefined && job.skill === undefined && !agent.graph)
    models.get(job.model ?? agent.model);
  const id =
    job.id ??
    `${new Date().toISOString().slice(0, 10).replaceAll("-", "")}-${randomBytes(5).toString("hex")}`;
  const usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: null };
  const state = {
    status: "queued" as const,
    usage,
    activeMs: 0,
    output: null,
    error: null,
    wakeAt: null,
    finishedAt: null,
  };
  const run = {
    id,
    job,
    agent: agent.name,
    copy: copy.hash,
    rerunOf: rerun?.of ?? null,
    createdAt: Date.now(),
  };
  const created = await engine.store.createRun({ ...run, ...state }, () => copy.json, seed ?? kept?.seed);
  const user = ({ context }: Job) => userOf(context, settings.userKey);
  if (!created && !rejoins && user((await rowOf(engine, id)).job) !== user(job))
    throw conflict(`The run ${id} is another user's. Give this one an id of its own.`);
  return { id, created };
}
