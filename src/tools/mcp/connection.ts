import {
  type CallToolResult,
  type Client,
  isInputRequiredResult,
  type Transport,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.js";
import { CadreError, isCadreError, suggest } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { ToolResult } from "../../core/tool.js";
import type { Call } from "../source.js";
import { type Listed, listTools } from "./catalog.js";
import type { Target } from "./connect.js";
import { answerRound, visit } from "./elicitation.js";
import { callFault, isTimeout, notCalled, outageIn, reasonOf } from "./faults.js";
import { Flights } from "./flights.js";
import { Health } from "./health.js";
import { readResult } from "./result.js";
import { ChildTransport } from "./stdio.js";

const MAX_ROUNDS = 20;

/** One session with a server, from its handshake until it is lost or closed. */
export class Connection {
  /** False once it takes no new calls. Those in flight still finish. */
  usable = true;
  onToolsChanged?: () => void;
  readonly closed: Promise<void>;
  readonly #target: Target;
  readonly #client: Client;
  readonly #transport: Transport;
  readonly #flights = new Flights();
  readonly #health: Health;
  #listed: Promise<Listed[]> | undefined;

  constructor(target: Target, client: Client, transport: Transport) {
    this.#target = target;
    this.#client = client;
    this.#transport = transport;
    this.#health = new Health(client);
    client.setRequestHandler("elicitation/create", ({ params }) => this.#flights.route(params));
    this.closed = new Promise((resolve) => {
      client.onclose = () => {
        this.usable = false;
        resolve();
      };
    });
  }

  toolsChanged(): void {
    this.#listed = undefined;
    this.onToolsChanged?.();
  }

  list(): Promise<Listed[]> {
    this.#listed ??= listTools(this.#target.name, this.#client).catch((cause) => {
      this.#listed = undefined;
      this.#retireFor(cause);
      if (isCadreError(cause)) throw cause;
      const words = this.#transport instanceof ChildTransport ? this.#transport.child.lastWords : "";
      const message = `The server "${this.#target.name}" did not list its tools: ${reasonOf(cause)}.${words}`;
      throw new CadreError("server_unavailable", message, {
        cause,
        transient: true,
        ...(isTimeout(cause) && { outage: "silent" }),
        ...outageIn(cause),
      });
    });
    return this.#listed;
  }

  async call(tool: string, args: JsonObject, call: Call): Promise<ToolResult> {
    const name = `${this.#target.name}.${tool}`;
    const tools = await untilAborted(this.list(), call.signal);
    const listed = tools.find((entry) => entry.name === tool);
    if (!listed) {
      const names = tools.map((entry) => `${this.#target.name}.${entry.name}`);
      throw new CadreError("unknown_tool", `There is no longer a tool "${name}". ${suggest(name, names)}`);
    }
    const result = await this.#converse(name, listed, args, call);
    const local = this.#transport instanceof ChildTransport;
    return readResult(name, result, call, { dir: this.#target.home.dir, local });
  }

  /**
   * Resolves to a fault if the server has stopped answering. A remote one that has been idle is asked before a write,
   * since a write that meets a dead connection or a gateway's 5xx can only be put to a person.
   */
  async trouble(name: string, call: Call): Promise<CadreError | undefined> {
    const unsure = !call.readOnly && this.#health.isStale && !(this.#transport instanceof ChildTransport);
    const cause = await (unsure || this.#health.checking ? this.#check() : undefined);
    if (isCadreError(cause)) return cause;
    return cause ? notCalled(name, cause) : undefined;
  }

  close(): Promise<void> {
    this.usable = false;
    return this.#transport.close();
  }

  /**
   * A 2026 server asks by answering "input required", and is then called again with the answers. A 2025 one may
   * refuse the call until a person has opened a link.
   */
  async #converse(name: string, listed: Listed, args: JsonObject, call: Call): Promise<CallToolResult> {
    let answers = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await this.#flights.fly(name, call, () => this.#send(name, listed, args, answers, call));
      if (result instanceof UrlElicitationRequiredError)
        await untilAborted(visit(name, result, call), call.signal);
      else if (isInputRequiredResult(result))
        answers = await untilAborted(answerRound(name, result, call), call.signal);
      else return result;
    }
    throw new CadreError("tool_failed", `${name} was still asking for input after ${MAX_ROUNDS} rounds.`);
  }

  async #send(name: string, listed: Listed, args: JsonObject, answers: object, call: Call) {
    call.signal.throwIfAborted();
    if (!this.usable) {
      throw new CadreError("server_unavailable", `${name} was not called: its server has gone.`, {
        transient: true,
      });
    }
    const key = call.effectKey === undefined ? {} : { "cadre/effectKey": call.effectKey };
    const meta = {
      _meta: {
        ...key,
        ...(call.copies && { "cadre/copies": call.copies }),
        "cadre/timeoutMs": call.timeoutMs,
      },
    };
    try {
      const result = await listed.send(
        args,
        { ...answers, ...meta },
        {
          signal: call.signal,
          timeout: call.timeoutMs,
          allowInputRequired: true,
          onprogress: ({ message, progress, total }) =>
            call.progress(message ?? (total === undefined ? `${progress}` : `${progress} of ${total}`)),
        },
      );
      this.#health.answered();
      return result;
    } catch (cause) {
      // The call that was given up may be blocking the server.
      if (!call.signal.aborted && isTimeout(cause) && this.#health.timedOut()) this.#retire();
      else if (call.signal.aborted || isTimeout(cause)) void this.#check();
      call.signal.throwIfAborted();
      if (isCadreError(cause)) throw cause;
      if (cause instanceof UrlElicitationRequiredError) return cause;
      const fault = await callFault(name, cause, call, this.#transport);
      if (fault.code === "server_unavailable" || (fault.code === "connection_lost" && fault.transient))
        this.#retireFor(cause);
      throw fault;
    }
  }

  async #check(): Promise<unknown> {
    const cause = await this.#health.check();
    if (cause) this.#retireFor(cause);
    return cause;
  }

  /** A server that only asks for fewer requests keeps its session: a new one would cost it more of them. */
  #retireFor(cause: unknown): void {
    if (outageIn(cause).outage !== "busy") this.#retire();
  }

  /** Closing at once would leave the outcome of every other write in flight unknown. */
  #retire(): void {
    this.usable = false;
    void this.#flights.landed().then(() => this.close());
  }
}
