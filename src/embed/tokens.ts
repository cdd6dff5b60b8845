import type { CallbackManager, CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { SimpleChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessageChunk } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import type { AnswerDelta } from "../core/events.js";
import type { Tracing } from "../core/watch.js";
import { Backlog } from "../runs/stream.js";
import { callbacksOf, feedsHostStream, untraced } from "../runs/trace.js";

/** One message that is still being written. A host takes tokens only from a chat model, so it has that form. */
class StreamedMessage extends SimpleChatModel {
  override name = "answer";
  text = "";
  private readonly id: string;
  private readonly chunks = new Backlog<AIMessageChunk>();
  private close = () => {};
  private readonly closed = new Promise<void>((resolve) => (this.close = resolve));
  private readonly delivered: Promise<unknown>;

  constructor(id: string, callbacks: CallbackManager) {
    super({});
    this.id = id;
    // A host that has stopped listening must not fail the run.
    this.delivered = untraced(() => this.invoke([], { callbacks })).catch(() => {});
  }

  write(content: string, response_metadata = {}): void {
    this.text += content;
    this.chunks.push(new AIMessageChunk({ id: this.id, content, response_metadata }));
  }

  /** Adds the last chunk, and resolves when the host has been given every chunk. */
  end(content: string, cadre: object): Promise<unknown> {
    this.write(content, { cadre });
    this.close();
    return this.delivered;
  }

  _llmType(): string {
    return "cadre";
  }

  async _call(): Promise<string> {
    await this.closed;
    return this.text;
  }

  override async *_streamResponseChunks(
    _messages: unknown,
    _options: unknown,
    run?: CallbackManagerForLLMRun,
  ) {
    for await (const message of this.chunks.until(this.closed)) {
      const chunk = new ChatGenerationChunk({ text: message.text, message });
      yield chunk;
      await run?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
    }
  }
}

/**
 * Streams a run's answer to a host's `streamEvents` and `messages` stream. Tracers are left out, since they have
 * the real model calls. A stream cannot take text back, so a withdrawn draft ends as a message of its own.
 */
export class HostTokens {
  private readonly callbacks: CallbackManager;
  private message: StreamedMessage | undefined;
  private withdrawn = 0;
  private delivered: Promise<unknown> = Promise.resolve();

  private constructor(callbacks: CallbackManager) {
    this.callbacks = callbacks;
  }

  /** Undefined if the host asks for no tokens. Its `messages` stream gets them only if the answer is a message. */
  static for(config: Tracing, asMessage: boolean): HostTokens | undefined {
    const callbacks = callbacksOf(config, (handler) =>
      feedsHostStream(handler)
        ? asMessage && handler.name.includes("Messages")
        : "lc_prefer_streaming" in handler && handler.lc_prefer_streaming === true,
    );
    return callbacks && new HostTokens(callbacks);
  }

  /** The id of the answer's message. LangGraph leaves a message out of the stream if it has streamed that id. */
  idFor(runId: string): string {
    return this.withdrawn === 0 ? runId : `${runId}-${this.withdrawn}`;
  }

  readonly hear = (delta: AnswerDelta): void => {
    if (delta.type === "answer.reset") return void this.withdraw();
    this.message ??= new StreamedMessage(this.idFor(delta.runId), this.callbacks);
    this.message.write(delta.text);
  };

  /** Completes the streamed message to `content`, which is what the host's state will hold. */
  async finish(runId: string, content: string, cadre: object): Promise<void> {
    if (!content.startsWith(this.message?.text ?? "")) this.withdraw();
    await this.delivered;
    const message = this.message ?? new StreamedMessage(this.idFor(runId), this.callbacks);
    this.message = undefined;
    await message.end(content.slice(message.text.length), cadre);
  }

  /** Ends the message that is being written, if there is one, as not being the answer. */
  withdraw(): Promise<unknown> {
    if (this.message) {
      this.delivered = Promise.all([this.delivered, this.message.end("", { withdrawn: true })]);
      this.withdrawn++;
    }
    this.message = undefined;
    return this.delivered;
  }
}
