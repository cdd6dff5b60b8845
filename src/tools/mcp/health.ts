import { type Client, ProtocolError } from "@modelcontextprotocol/client";

const ANSWER_MS = 5000;
/** After this much silence, nothing shows that a remote server is still there. */
const FRESH_MS = 5000;
/** A server can answer pings while every tool waits behind one call that is stuck. */
const MOST_TIMEOUTS = 3;

/** Whether the server at the other end of one connection still answers. */
export class Health {
  readonly #client: Client;
  #heardAt = performance.now();
  #timeouts = 0;
  #checking: Promise<unknown> | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  /** The check that is under way. A call should wait for it, and not be sent to a server that may hang. */
  get checking(): Promise<unknown> | undefined {
    return this.#checking;
  }

  get isStale(): boolean {
    return performance.now() - this.#heardAt > FRESH_MS;
  }

  answered(): void {
    this.#heardAt = performance.now();
    this.#timeouts = 0;
  }

  /** Counts a call that timed out. Returns true if so many have in a row that the server must be stuck. */
  timedOut(): boolean {
    return ++this.#timeouts >= MOST_TIMEOUTS;
  }

  /** Resolves to the fault, or to undefined if the server answers. An error of the protocol is an answer. */
  check(): Promise<unknown> {
    const options = { timeout: ANSWER_MS };
    // The 2026 revision has no ping.
    const ask = async () =>
      this.#client.getProtocolEra() === "modern"
        ? this.#client.discover(options)
        : this.#client.ping(options);
    this.#checking ??= ask()
      .then(
        () => undefined,
        (fault) => (fault instanceof ProtocolError ? undefined : fault),
      )
      .then((fault) => {
        this.#checking = undefined;
        if (!fault) this.#heardAt = performance.now();
        return fault;
      });
    return this.#checking;
  }
}
