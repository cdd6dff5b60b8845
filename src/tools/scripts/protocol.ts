import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { z } from "zod";
import { untilAborted } from "../../core/abort.js";
import { CadreError, errorCodes, isCadreError } from "../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { Child } from "../child.js";
import { MAX_RESULT_BYTES } from "../source.js";
import type { ScriptJob } from "./run.js";

const MAX_PRINTED_BYTES = 16 * 1024 * 1024;

const object = z.custom<JsonObject>(isObject);
const callSchema = z.union([
  z.object({ tool: z.string(), args: object }),
  z.object({ prompt: z.string(), schema: object.optional() }),
]);
const faultSchema = z.object({ message: z.string(), stack: z.string(), call: z.number().optional() });
const messageSchema = z.union([
  z.object({ id: z.number(), call: z.unknown() }),
  z.object({ failed: faultSchema }),
  z.object({ output: z.custom<Json>((value) => value !== undefined) }),
]);

export type ScriptCall = z.infer<typeof callSchema>;
export type Fault = z.infer<typeof faultSchema>;
type ScriptExit = { output: Json } | { failed: Fault };

/** Serves a started script's calls until it ends or must be stopped. */
export async function converse(child: Child, job: ScriptJob): Promise<ScriptExit> {
  const talk = new Conversation(child, job);
  const timer = setTimeout(() => {
    const message = `The script of "${job.skill.name}" did not finish within ${job.timeoutMs / 1000} s.`;
    talk.stop(new CadreError("timed_out", `${message} To allow longer, set scripts.timeout in cadre.yaml.`));
  }, job.timeoutMs);
  try {
    return await untilAborted(talk.ending(), job.signal);
  } finally {
    clearTimeout(timer);
    talk.stop(job.signal.reason);
    await child.ended;
  }
}

class Conversation {
  readonly #child: Child;
  readonly #job: ScriptJob;
  readonly #channel: Duplex;
  readonly #serving = new Set<Promise<void>>();
  /** The errors handed to the script, by call, in case it lets one through. */
  readonly #raised = new Map<number | undefined, CadreError>();
  #said: ScriptExit | undefined;
  #stopped: { error: unknown } | undefined;

  constructor(child: Child, job: ScriptJob) {
    this.#child = child;
    this.#job = job;
    this.#channel = child.process.stdio[3] as Duplex;
    this.#limitOutput();
    createInterface({ input: this.#channel })
      .on("line", (line) => this.#receive(line))
      .on("error", () => {});
    this.#send({ inputs: job.inputs });
  }

  async ending(): Promise<ScriptExit> {
    const how = await this.#child.ended;
    await Promise.all(this.#serving);
    if (this.#stopped) throw this.#stopped.error;
    const message = `${how} before it returned.${this.#child.lastWords}`;
    const ending = this.#said ?? { failed: { message, stack: "" } };
    const raised = "failed" in ending && this.#raised.get(ending.failed.call);
    if (raised) throw raised;
    return ending;
  }

  stop(error: unknown): void {
    this.#stopped ??= { error };
    this.#child.kill("SIGKILL");
  }

  #refuse(reason: string): void {
    this.stop(new CadreError("script_failed", `The script of "${this.#job.skill.name}" ${reason}.`));
    this.#channel.destroy();
  }

  #limitOutput(): void {
    let printed = 0;
    let line = 0;
    for (const stream of [this.#child.process.stdout, this.#child.process.stderr]) {
      stream?.on("data", (chunk: Buffer | string) => {
        printed += chunk.length;
        if (printed > MAX_PRINTED_BYTES) this.#refuse(`printed more than ${MAX_PRINTED_BYTES / 2 ** 20} MB`);
      });
    }
    this.#channel.on("data", (chunk: Buffer) => {
      line = chunk.includes(10) ? chunk.length - chunk.lastIndexOf(10) : line + chunk.length;
      if (line > MAX_RESULT_BYTES)
        this.#refuse(`passed a value larger than ${MAX_RESULT_BYTES / 2 ** 20} MB`);
    });
  }

  #send(message: object): void {
    // Node 24's readline also ends a line at these two characters.
    const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    if (this.#channel.writable) this.#channel.write(`${line}\n`);
  }

  #receive(line: string): void {
    if (this.#stopped || this.#said) return;
    let message: z.infer<typeof messageSchema>;
    try {
      message = messageSchema.parse(JSON.parse(line));
    } catch {
      this.#refuse("sent something that is not a call or a JSON value");
      return;
    }
    if ("id" in message) {
      const serving = this.#serve(message.id, message.call).finally(() => this.#serving.delete(serving));
      this.#serving.add(serving);
      return;
    }
    this.#said = message;
    // It has a moment to close its files; a thread that it left running does not hold the step up.
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), 2000);
    void this.#child.ended.then(() => clearTimeout(timer));
  }

  async #serve(id: number, written: unknown): Promise<void> {
    try {
      const { data: call } = callSchema.safeParse(written);
      if (!call) {
        const usage =
          "cadre.tool takes a name and an object, and cadre.prompt a text and perhaps a JSON Schema";
        throw new CadreError(
          "script_failed",
          `The script of "${this.#job.skill.name}" made a wrong call: ${usage}.`,
        );
      }
      this.#send({ id, value: (await this.#job.serve(call)) ?? null });
    } catch (error) {
      if (!isCadreError(error) || errorCodes[error.code].final) return this.stop(error);
      this.#raised.set(id, error);
      this.#send({ id, error: { code: error.code, message: error.message } });
    }
  }
}
