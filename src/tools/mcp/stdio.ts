import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Child } from "../child.js";
import { MAX_RESULT_BYTES } from "../source.js";
import { incoming, outgoing } from "./digits.js";
import { Lines, lastObject } from "./lines.js";

/** The request never reached the server. */
export class NotSent extends Error {}

/**
 * MCP over a child's pipes. The library's own transport starts the process itself, and so can neither
 * end its descendants nor tell a request that was written from one that was not.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** It sent a message past the limit, and was stopped. */
  overflowed = false;
  readonly child: Child;
  readonly #lines = new Lines();

  constructor(child: Child) {
    this.child = child;
  }

  async start(): Promise<void> {
    this.child.process.stdout?.on("data", (chunk: Buffer) => this.#read(chunk));
    void this.child.ended.then(() => this.onclose?.());
    // A request in flight keeps this process alive through its timer.
    this.child.unref();
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      const { stdin } = this.child.process;
      if (!stdin?.writable) throw new NotSent("its process has ended");
      // A message counts only with its final line break, so one that failed part-way was not received.
      stdin.write(outgoing(serializeMessage(message)), (error) =>
        error ? reject(new NotSent("its process has ended")) : resolve(),
      );
    });
  }

  close(): Promise<void> {
    return this.child.stop();
  }

  #read(chunk: Buffer): void {
    if (this.overflowed) return;
    if (this.#lines.pendingBytes + chunk.length > MAX_RESULT_BYTES) {
      this.overflowed = true;
      return void this.close();
    }
    for (const line of this.#lines.endedBy(chunk)) {
      try {
        const json = lastObject(line);
        if (json) this.onmessage?.(deserializeMessage(incoming(json)));
      } catch (error) {
        // Servers do print other things, such as JSON log lines.
        this.onerror?.(error as Error);
      }
    }
  }
}
