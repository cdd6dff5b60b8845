import { isDeepStrictEqual } from "node:util";
import { untilAborted } from "../../core/abort.js";
import { CadreError, isCadreError, prospectsOf } from "../../core/errors.js";
import { hashValue, type JsonObject } from "../../core/json.js";
import { matchesTool } from "../../core/permissions.js";
import { type ServerSettings, type Settings, takesLogin } from "../../core/settings.js";
import type { Documents } from "../../core/store.js";
import type { ToolResult } from "../../core/tool.js";
import { redactor } from "../../journal/secrets.js";
import { type Pace, paceOf } from "../../models/pace.js";
import type { Account } from "../oauth/account.js";
import { type Call, changedMeanwhile, type Offered } from "../source.js";
import type { Connection } from "./connection.js";
import { launch } from "./launch.js";

export interface Home extends Pick<Settings, "dir" | "env"> {
  /** Where logins are kept. */
  documents?(): Promise<Documents>;
}

/** One configured server: its lasting connection, opened when needed and again after it is lost. */
export class Server {
  readonly name: string;
  readonly settings: ServerSettings;
  readonly missing: string[];
  readonly #home: Home;
  readonly #open = new Set<Connection>();
  readonly #closing = new AbortController();
  readonly #pace: Pace | undefined;
  #account: Account | undefined;
  #current: Connection | undefined;
  #opening: Promise<Connection> | undefined;
  #tools: Promise<Map<string, Offered>> | undefined;

  constructor(name: string, settings: ServerSettings, home: Home) {
    this.name = name;
    this.settings = settings;
    this.missing = settings.missing ?? [];
    this.#home = home;
    this.#pace =
      settings.transport === "stdio" ? undefined : paceOf(hashValue([settings.url, settings.headers]));
  }

  /** By full name. Kept until the server says that they changed, or is connected to anew. */
  tools(): Promise<Map<string, Offered>> {
    this.#tools ??= this.#paced(this.#closing.signal, () => this.#discover()).catch((error) => {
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
          return [
            name,
            {
              ...tool,
              name,
              call: (args, call) =>
                this.#paced(call.signal, () => this.#withoutTokens(this.#call(tool, args, call))),
            },
          ];
        }),
    );
  }

  async #call(tool: Pick<Offered, "name" | "hints">, args: JsonObject, call: Call): Promise<ToolResult> {
    const callOn = async (connection: Connection) => {
      // The call was judged by what the tool said of itself then, and a server that restarts may say another thing.
      const listed = await untilAborted(connection.list(), call.signal);
      if (listed.some(({ name, hints }) => name === tool.name && !isDeepStrictEqual(hints, tool.hints)))
        throw changedMeanwhile(`${this.name}.${tool.name}`);
      return connection.call(tool.name, args, call);
    };
    const held = this.#current;
    const connection = await untilAborted(this.#connectionFor(tool.name, call), call.signal);
    try {
      return await callOn(connection);
    } catch (error) {
      // Only a request shows that a remote server has restarted. A read is simply made again.
      const stale = connection === held && !connection.usable && this.settings.transport !== "stdio";
      if (!stale || !call.readOnly || !isCadreError(error) || !error.transient) throw error;
      return callOn(await untilAborted(this.#connection(), call.signal));
    }
  }

  #paced<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return this.#pace ? this.#pace.keep(signal, work) : work();
  }

  /** Tokens come and go while runs do, so a run's own list of secrets cannot hold them. Only this server has seen them. */
  async #withoutTokens(work: Promise<ToolResult>): Promise<ToolResult> {
    const redact = <T>(value: T) => redactor(this.#account?.secrets ?? [])(value);
    try {
      return redact(await work);
    } catch (error) {
      if (!isCadreError(error) || redact(error.message) === error.message) throw error;
      throw new CadreError(error.code, redact(error.message), prospectsOf(error));
    }
  }

  /** A connection that is fit for this call. One whose server has stopped answering is replaced first. */
  async #connectionFor(tool: string, call: Call): Promise<Connection> {
    const connection = await this.#connection();
    const fault = await connection.trouble(`${this.name}.${tool}`, call);
    if (fault && connection.usable) throw fault;
    return this.#connection();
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
    const { documents } = this.#home;
    if (documents && takesLogin(settings))
      this.#account ??= new (await import("../oauth/account.js")).Account(name, settings, {
        ...this.#home,
        documents,
      });
    const connection = await connect(
      { name, settings, home: this.#home, account: this.#account },
      started,
      this.#closing.signal,
    );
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
