import { CadreError, isCadreError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { matchesTool } from "../../core/permissions.js";
import type { ServerSettings, Settings } from "../../core/settings.js";
import type { ToolResult } from "../../core/tool.js";
import { type Call, type Offered, untilAborted } from "../source.js";
import type { Connection } from "./connection.js";
import { launch } from "./launch.js";

/** One configured server: its lasting connection, opened when needed and again after it is lost. */
export class Server {
  readonly name: string;
  readonly settings: ServerSettings;
  readonly missing: string[];
  readonly #home: Pick<Settings, "dir" | "env">;
  readonly #open = new Set<Connection>();
  readonly #closing = new AbortController();
  #current: Connection | undefined;
  #opening: Promise<Connection> | undefined;
  #tools: Promise<Map<string, Offered>> | undefined;

  constructor(name: string, settings: ServerSettings, home: Pick<Settings, "dir" | "env">) {
    this.name = name;
    this.settings = settings;
    this.missing = settings.missing ?? [];
    this.#home = home;
  }

  /** By full name. Kept until the server says that they changed, or is connected to anew. */
  tools(): Promise<Map<string, Offered>> {
    this.#tools ??= this.#discover().catch((error) => {
      this.#tools = undefined;
      throw error;
    });
    return this.#tools;
  }

  async close(): Promise<void> {
    this.#closing.abort(new CadreError("server_unavailable", `The server "${this.name}" has been closed.`));
    await this.#opening?.catch(() => {});
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  async #discover(): Promise<Map<string, Offered>> {
    const { includeTools, excludeTools = [] } = this.settings;
    const listed = await (await this.#connection()).list();
    return new Map(
      listed
        .filter(({ name }) => matchesTool(includeTools ?? ["*"], name) && !matchesTool(excludeTools, name))
        .map(({ send: _send, ...tool }) => {
          const name = `${this.name}.${tool.name}`;
          return [name, { ...tool, name, call: (args, call) => this.#call(tool.name, args, call) }];
        }),
    );
  }

  async #call(tool: string, args: JsonObject, call: Call): Promise<ToolResult> {
    const held = this.#current;
    const connection = await untilAborted(this.#connection(), call.signal);
    try {
      return await connection.call(tool, args, call);
    } catch (error) {
      // Only a request shows that a remote server has restarted. A read is simply made again.
      const stale = connection === held && !connection.usable && this.settings.transport !== "stdio";
      if (!stale || !call.readOnly || !isCadreError(error) || !error.transient) throw error;
      return (await untilAborted(this.#connection(), call.signal)).call(tool, args, call);
    }
  }

  async #connection(): Promise<Connection> {
    this.#closing.signal.throwIfAborted();
    if (this.#current?.usable) return this.#current;
    this.#opening ??= this.#connect().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  async #connect(): Promise<Connection> {
    const { name, settings, missing } = this;
    if (missing.length > 0) {
      const advice = `Set ${missing.join(" and ")} in .env or in the environment.`;
      throw new CadreError("server_unavailable", `The server "${name}" is not set up. ${advice}`);
    }
    // The process starts up while the client library loads.
    const started = settings.transport === "stdio" ? await launch(name, settings, this.#home) : undefined;
    const { connect } = await import("./connect.js");
    const connection = await connect({ name, settings, home: this.#home }, started, this.#closing.signal);
    connection.onToolsChanged = () => {
      this.#tools = undefined;
    };
    if (this.#current) this.#tools = undefined;
    this.#current = connection;
    this.#open.add(connection);
    void connection.closed.then(() => this.#open.delete(connection));
    return connection;
  }
}
