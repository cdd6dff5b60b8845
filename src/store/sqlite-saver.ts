import { isDeepStrictEqual } from "node:util";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  copyCheckpoint,
  type PendingWrite,
  WRITES_IDX_MAP,
} from "@langchain/langgraph-checkpoint";
import type { Connection } from "../servers/sqlite.js";

interface CheckpointRow {
  thread_id: string;
  checkpoint_ns: string;
  checkpoint_id: string;
  parent_checkpoint_id: string | null;
  type: string;
  checkpoint: Uint8Array;
  metadata: Uint8Array;
}

interface WriteRow {
  task_id: string;
  channel: string;
  type: string;
  value: Uint8Array;
}

/**
 * Keeps LangGraph's checkpoints in the tables of its own SqliteSaver, which cannot be used here because it
 * imports a driver that needs an install script.
 */
export class SqliteSaver extends BaseCheckpointSaver {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    super();
    this.#connection = connection;
  }

  async getTuple({ configurable = {} }: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const { thread_id = null, checkpoint_ns = "", checkpoint_id } = configurable;
    const which = checkpoint_id ? "AND checkpoint_id = ?" : "ORDER BY checkpoint_id DESC LIMIT 1";
    const row = this.#connection
      .prepare<unknown[], CheckpointRow>(
        `SELECT * FROM cadre.checkpoints WHERE thread_id = ? AND checkpoint_ns = ? ${which}`,
      )
      .get(thread_id, checkpoint_ns, ...(checkpoint_id ? [checkpoint_id] : []));
    return row && this.#tuple(row);
  }

  async *list(
    { configurable = {} }: RunnableConfig,
    { before, filter = {}, limit }: CheckpointListOptions = {},
  ): AsyncGenerator<CheckpointTuple> {
    const conditions = Object.entries({
      "thread_id = ?": configurable.thread_id,
      "checkpoint_ns = ?": configurable.checkpoint_ns,
      "checkpoint_id < ?": before?.configurable?.checkpoint_id,
    }).filter(([, value]) => value != null);
    const where = conditions.map(([condition]) => condition).join(" AND ") || "TRUE";
    const rows = this.#connection
      .prepare<unknown[], CheckpointRow>(
        `SELECT * FROM cadre.checkpoints WHERE ${where} ORDER BY checkpoint_id DESC`,
      )
      .all(...conditions.map(([, value]) => value));
    const wanted = Object.entries(filter).filter(([, value]) => value !== undefined);
    let found = 0;
    for (const row of rows) {
      const metadata = await this.serde.loadsTyped(row.type, row.metadata);
      if (!wanted.every(([key, value]) => isDeepStrictEqual(metadata[key], value))) continue;
      yield await this.#tuple(row);
      if (++found === limit) return;
    }
  }

  async put(
    { configurable = {} }: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
  ): Promise<RunnableConfig> {
    const { thread_id, checkpoint_ns = "", checkpoint_id: parent = null } = configurable;
    const [[type, body], [, about]] = await Promise.all([
      this.serde.dumpsTyped(copyCheckpoint(checkpoint)),
      this.serde.dumpsTyped(metadata),
    ]);
    this.#connection
      .prepare("INSERT OR REPLACE INTO cadre.checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)")
      .run(thread_id, checkpoint_ns, checkpoint.id, parent, type, body, about);
    return { configurable: { thread_id, checkpoint_ns, checkpoint_id: checkpoint.id } };
  }

  /** A task's first result stands. Its errors, interrupts and answers have fixed indexes, and the last one stands. */
  async putWrites(
    { configurable = {} }: RunnableConfig,
    writes: PendingWrite[],
    taskId: string,
  ): Promise<void> {
    const { thread_id, checkpoint_ns = "", checkpoint_id } = configurable;
    const rows = await Promise.all(
      writes.map(async ([channel, value], index) => [
        WRITES_IDX_MAP[channel] ?? index,
        channel,
        ...(await this.serde.dumpsTyped(value)),
      ]),
    );
    const onConflict = writes.every(([channel]) => channel in WRITES_IDX_MAP) ? "REPLACE" : "IGNORE";
    const insert = this.#connection.prepare(
      `INSERT OR ${onConflict} INTO cadre.writes VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
    );
    this.#connection.transaction(() => {
      for (const row of rows) insert.run(thread_id, checkpoint_ns, checkpoint_id, taskId, ...row);
    })();
  }

  async deleteThread(threadId: string): Promise<void> {
    this.#connection.transaction(() => {
      this.#connection.prepare("DELETE FROM cadre.checkpoints WHERE thread_id = ?").run(threadId);
      this.#connection.prepare("DELETE FROM cadre.writes WHERE thread_id = ?").run(threadId);
    })();
  }

  async #tuple(row: CheckpointRow): Promise<CheckpointTuple> {
    const { thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id } = row;
    const configOf = (id: string) => ({ configurable: { thread_id, checkpoint_ns, checkpoint_id: id } });
    const writes = this.#connection
      .prepare<string[], WriteRow>(
        `SELECT task_id, channel, type, value FROM cadre.writes
         WHERE thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = ? ORDER BY task_id, idx`,
      )
      .all(thread_id, checkpoint_ns, checkpoint_id);
    return {
      config: configOf(checkpoint_id),
      parentConfig: parent_checkpoint_id ? configOf(parent_checkpoint_id) : undefined,
      checkpoint: await this.serde.loadsTyped(row.type, row.checkpoint),
      metadata: await this.serde.loadsTyped(row.type, row.metadata),
      pendingWrites: await Promise.all(
        writes.map(async ({ task_id, channel, type, value }): Promise<CheckpointPendingWrite> => {
          return [task_id, channel, await this.serde.loadsTyped(type, value)];
        }),
      ),
    };
  }
}
