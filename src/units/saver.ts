import type { RunnableConfig } from "@langchain/core/runnables";
import { BaseCheckpointSaver, type CheckpointTuple } from "@langchain/langgraph";
import type { ContextWith } from "../journal/context.js";
import { keys } from "../journal/kinds.js";

const SEPARATOR = "\n";

/**
 * Files a user's own graph's checkpoints under its run's thread, with its scope as the namespace. LangGraph would
 * name a subgraph's namespace by call order, which can differ after a restart.
 */
export class ScopedSaver extends BaseCheckpointSaver {
  private readonly saver: BaseCheckpointSaver;

  constructor(saver: BaseCheckpointSaver) {
    super(saver.serde);
    this.saver = saver;
  }

  async getTuple(config: RunnableConfig) {
    const tuple = await this.saver.getTuple(stored(config));
    if (!tuple) return undefined;
    const parentConfig = tuple.parentConfig && asAsked(tuple.parentConfig, config);
    return { ...tuple, config: asAsked(tuple.config, config), parentConfig };
  }

  list(...[config, options]: Parameters<BaseCheckpointSaver["list"]>) {
    return this.saver.list(stored(config), options);
  }

  async put(...[config, ...rest]: Parameters<BaseCheckpointSaver["put"]>) {
    return asAsked(await this.saver.put(stored(config), ...rest), config);
  }

  putWrites(...[config, ...rest]: Parameters<BaseCheckpointSaver["putWrites"]>) {
    return this.saver.putWrites(stored(config), ...rest);
  }

  deleteThread(threadId: string) {
    return this.saver.deleteThread(threadId);
  }
}

type Context = ContextWith<"id" | "records" | "store">;

/**
 * The saver of one of Cadre's own graphs. Its latest checkpoint is one of the run's records, so it is written with the
 * others and under the lease, and can never be ahead of them.
 */
export class UnitSaver extends BaseCheckpointSaver {
  private readonly ctx: Context;
  /** The checkpoint that the graph goes on from, if it has begun before. */
  readonly begun: CheckpointTuple | undefined;

  private constructor(ctx: Context, begun?: CheckpointTuple) {
    super();
    this.ctx = ctx;
    this.begun = begun;
  }

  static async open(ctx: Context): Promise<UnitSaver> {
    const { id, records, store } = ctx.run;
    const config = { configurable: { thread_id: threadOf(id, ctx.scope) } };
    const saved = records.get(keys.checkpoint(ctx.scope));
    if (saved) return new UnitSaver(ctx, { ...saved, config: at(config, saved.checkpoint.id) });
    // The first release, which stored no clock, kept these checkpoints in LangGraph's tables.
    const isOld = records.get(keys.opening())?.clock === undefined;
    const old = isOld ? new ScopedSaver(await store.checkpointer()) : undefined;
    return new UnitSaver(ctx, await old?.getTuple(config));
  }

  async getTuple() {
    return this.begun;
  }

  async *list() {
    if (this.begun) yield this.begun;
  }

  /** The checkpoint of the input is not kept, since a graph that has none starts at the same place. */
  async put(...[config, checkpoint, metadata]: Parameters<BaseCheckpointSaver["put"]>) {
    if (metadata.source !== "input")
      this.ctx.run.records.put(keys.checkpoint(this.ctx.scope), { checkpoint, metadata });
    return at(config, checkpoint.id);
  }

  /**
   * Pending writes keep one node's work while another node of the same superstep is unfinished. These graphs run one
   * node at a time, and each replays from the records.
   */
  async putWrites() {}

  /** The records go when their run is pruned. */
  async deleteThread() {}
}

const at = (config: RunnableConfig, checkpoint_id: string) =>
  asAsked({ configurable: { checkpoint_id } }, config);

function stored({ configurable }: RunnableConfig): RunnableConfig {
  const [thread_id, scope] = String(configurable?.thread_id).split(SEPARATOR);
  const checkpoint_ns = configurable?.checkpoint_ns ? `${scope}|${configurable.checkpoint_ns}` : scope;
  return { configurable: { thread_id, checkpoint_ns, checkpoint_id: configurable?.checkpoint_id } };
}

function asAsked({ configurable }: RunnableConfig, asked: RunnableConfig): RunnableConfig {
  const { thread_id, checkpoint_ns = "" } = asked.configurable ?? {};
  return { configurable: { ...configurable, thread_id, checkpoint_ns } };
}

/** The `configurable` that has a graph use `saver`. A parent graph lends its own so, and LangGraph has no public way. */
export const lending = (saver: BaseCheckpointSaver, { run, scope }: ContextWith<"id">) => ({
  thread_id: threadOf(run.id, scope),
  __pregel_checkpointer: saver,
});

/** The thread id under which `ScopedSaver` keeps the checkpoints of one scope of a run. */
export const threadOf = (runId: string, scope: string): string => runId + SEPARATOR + scope;
