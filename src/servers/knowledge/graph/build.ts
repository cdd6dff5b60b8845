import { join } from "node:path";
import pLimit from "p-limit";
import { connect, isSqliteError } from "../../sqlite.js";
import type { Db } from "../database.js";
import type { Job } from "../indexer.js";
import type { Library } from "../library.js";
import { type Passage, withHeading } from "../passages.js";
import { type Community, findCommunities, MAX_COMMUNITIES } from "./communities.js";
import { loadGraph, saveExtraction } from "./entities.js";
import { loadGraphModel } from "./model.js";

const CONCURRENCY = 4;
/** So many failures in a row mean that the endpoint is at fault, and not the passages. */
const MAX_FAILURES_IN_A_ROW = 5;

/** One model call, with the storing of its reply. */
interface Task {
  /** The hash of what the model is sent. */
  id: string;
  subject: string;
  run(): Promise<unknown>;
}

export function unreadPassages(db: Db) {
  return db
    .prepare<[], Passage & { file: string; hash: string }>(
      `select min(id) as id, hash, file, place, heading, text from passages
       where hash not in (select hash from extractions) group by hash order by id`,
    )
    .all();
}

function unsummarised(db: Db, communities: Community[]): Community[] {
  const summarised = db.prepare("select 1 from summaries where community = ?");
  return communities.filter(({ id }) => !summarised.get(id));
}

/** The model calls that the graph still needs. Summaries can be counted exactly only once extraction is done. */
export function estimate(db: Db) {
  const unread = unreadPassages(db);
  const summaryCalls =
    unread.length > 0 ? MAX_COMMUNITIES : unsummarised(db, findCommunities(loadGraph(db))).length;
  return {
    extractionCalls: unread.length,
    maxSummaryCalls: summaryCalls,
    maxModelCalls: unread.length + summaryCalls,
    characters: unread.reduce((sum, passage) => sum + withHeading(passage).length, 0),
  };
}

/** Extracts, then summarises, within `maxModelCalls`. Each reply is stored as it arrives, so any stop can be resumed. */
export async function buildGraph({ db, home, settings }: Library, maxModelCalls: number, job: Job) {
  if (!settings.chat) throw new Error("Building the graph needs a model. Set KNOWLEDGE_MODEL.");
  const model = await loadGraphModel(settings.chat, job.signal);
  const { spent, spend } = budget(db, maxModelCalls, job);
  const lock = lockBuild(home);
  try {
    const extractions = unreadPassages(db).map((passage) => ({
      id: passage.hash,
      subject: `${passage.file}, ${passage.place}`,
      run: async () => saveExtraction(db, passage.hash, await model.extract(withHeading(passage))),
    }));
    await spend("Extracting relations", extractions);

    const communities = findCommunities(loadGraph(db));
    const save = db.prepare("insert or replace into summaries values (:id, :title, :summary)");
    const summaries = unsummarised(db, communities).map(({ id, entities, facts }) => ({
      id,
      subject: `the community of ${entities[0]}`,
      run: async () => save.run({ id, ...(await model.summarise(facts)) }),
    }));
    await spend("Summarising communities", summaries);
    db.prepare("delete from summaries where community not in (select value from json_each(?))").run(
      JSON.stringify(communities.map(({ id }) => id)),
    );
  } finally {
    lock.close();
  }
  const remaining = estimate(db);
  return { ...spent, complete: remaining.maxModelCalls === 0, remaining };
}

function budget(db: Db, maxModelCalls: number, job: Job) {
  const spent = { modelCalls: 0, failures: [] as string[] };
  let inARow = 0;

  async function spend(activity: string, tasks: Task[]): Promise<void> {
    // A model may refuse one passage every time. Such tasks go last, and do not count against the endpoint again.
    const failed = new Set(db.prepare("select task from failures").pluck().all());
    const affordable = tasks
      .toSorted((a, b) => Number(failed.has(a.id)) - Number(failed.has(b.id)))
      .slice(0, maxModelCalls - spent.modelCalls);
    let done = 0;
    let gaveUp = false;
    await pLimit(CONCURRENCY).map(affordable, async ({ id, subject, run }) => {
      if (gaveUp || job.signal?.aborted) return;
      spent.modelCalls++;
      try {
        await run();
        inARow = 0;
      } catch (error) {
        if (job.signal?.aborted) return;
        spent.failures.push(`${subject}: ${(error as Error).message}`);
        db.prepare("insert or ignore into failures values (?)").run(id);
        gaveUp ||= !failed.has(id) && ++inARow >= MAX_FAILURES_IN_A_ROW;
      }
      job.progress?.(activity, ++done, affordable.length);
    });
    job.signal?.throwIfAborted();
    if (gaveUp) {
      throw new Error(
        `The build stopped; what it finished is kept. The last failure: ${spent.failures.at(-1)}`,
      );
    }
  }

  return { spent, spend };
}

/** Two builds at once would pay for every passage twice. The system drops a SQLite lock when its holder dies. */
function lockBuild(home: string): Db {
  const lock = connect(join(home, "build.lock"), { timeout: 0 });
  try {
    lock.exec("begin immediate");
    return lock;
  } catch (error) {
    lock.close();
    throw isSqliteError(error, "busy")
      ? new Error("Another build of the graph is running. Wait for it to end.")
      : error;
  }
}
