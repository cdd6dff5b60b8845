import type { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client";
import pLimit from "p-limit";
import { untilAborted } from "../../core/abort.js";
import { CadreError, isCadreError } from "../../core/errors.js";
import type { Call } from "../source.js";
import { elicit } from "./elicitation.js";

interface Flight {
  name: string;
  call: Call;
  /** Why a question of this call was cancelled. The call ends with that error. */
  stopped?: { error: unknown };
}

interface Asked {
  params: ElicitRequest["params"];
  reply(result: ElicitResult | Promise<ElicitResult>): void;
}

const CANCEL: ElicitResult = { action: "cancel" };

/**
 * The requests in flight on one connection. A 2025 server's question does not say which of them it
 * belongs to, and an answer must never reach the wrong call. So a question waits until the calls that
 * are not asking have finished. If several are asking, all are turned back, to come again one at a time.
 */
export class Flights {
  readonly #flying = new Map<Flight, Promise<unknown>>();
  readonly #asked: Asked[] = [];
  readonly #askers = new Set<string>();
  readonly #oneAtATime = pLimit(1);

  fly<T>(name: string, call: Call, send: () => Promise<T>): Promise<T> {
    const fly = () => this.#fly({ name, call }, send);
    return this.#askers.has(name) ? untilAborted(this.#oneAtATime(fly), call.signal) : fly();
  }

  route(params: Asked["params"]): Promise<ElicitResult> {
    return new Promise((reply) => {
      this.#asked.push({ params, reply });
      this.#match();
    });
  }

  async landed(): Promise<void> {
    await Promise.allSettled(this.#flying.values());
  }

  async #fly<T>(flight: Flight, send: () => Promise<T>): Promise<T> {
    const sent = send();
    this.#flying.set(flight, sent);
    try {
      const result = await sent;
      if (flight.stopped) throw flight.stopped.error;
      return result;
    } catch (error) {
      const answered = isCadreError(error) && error.code === "tool_failed";
      throw flight.stopped && answered ? flight.stopped.error : error;
    } finally {
      this.#flying.delete(flight);
      this.#match();
    }
  }

  #match(): void {
    if (this.#asked.length === 0 || this.#asked.length < this.#flying.size) return;
    const flights = [...this.#flying.keys()];
    const [only] = flights.length === 1 ? flights : [];
    for (const flight of only ? [] : flights) {
      this.#askers.add(flight.name);
      const message = `${flight.name} asked a question while other calls did. It will be called on its own.`;
      flight.stopped ??= { error: new CadreError("tool_failed", message, { transient: true }) };
    }
    for (const { params, reply } of this.#asked.splice(0)) reply(only ? answer(only, params) : CANCEL);
  }
}

async function answer(flight: Flight, params: Asked["params"]): Promise<ElicitResult> {
  if (flight.stopped) return CANCEL;
  try {
    return await elicit(flight.name, params, flight.call);
  } catch (error) {
    flight.stopped = { error };
    return CANCEL;
  }
}
