import { CadreError } from "../core/errors.js";
import { asText, hashText, type Json } from "../core/json.js";
import type { Store } from "../core/store.js";

/** A stored output. Its id is the hash of its content, so data that is only carried is stored once. */
export interface Result {
  id: string;
  output: Json;
  text: string;
}

export async function readResult(store: Store, runId: string, id: string): Promise<Result> {
  const json = await store.result(runId, id);
  if (json === undefined) throw new CadreError("not_found", `The run ${runId} has no result ${id}.`);
  const { output, text } = JSON.parse(json) as { output: Json; text?: string };
  return { id, output, text: text ?? asText(output) };
}

/** The results of one run. */
export class Results {
  private readonly byId = new Map<string, Result>();
  private readonly byOutput = new WeakMap<object, Result>();
  private readonly read: (id: string) => Promise<Result>;
  private readonly write: (id: string, json: string) => void;

  constructor(read: Results["read"], write: Results["write"]) {
    this.read = read;
    this.write = write;
  }

  /** A value that arrived by reference is recognised, and keeps the text that its tool gave it. */
  keep(output: Json, text?: string): Result {
    const known = text === undefined ? this.find(output) : undefined;
    if (known) return known;
    const plain = asText(output);
    const json = JSON.stringify(text === undefined || text === plain ? { output } : { output, text });
    const id = hashText(json, 24);
    const same = this.byId.get(id);
    if (same) return same;
    this.write(id, json);
    return this.remember({ id, output, text: text ?? plain });
  }

  async get(id: string): Promise<Result> {
    return this.byId.get(id) ?? this.remember(await this.read(id));
  }

  /** How a value reads to a person or a model: a table as its tool printed it, not as JSON. */
  readonly textOf = (value: Json): string => this.find(value)?.text ?? asText(value);

  private find(value: Json): Result | undefined {
    return typeof value === "object" && value !== null ? this.byOutput.get(value) : undefined;
  }

  private remember(result: Result): Result {
    this.byId.set(result.id, result);
    if (typeof result.output === "object" && result.output !== null) this.byOutput.set(result.output, result);
    return result;
  }
}
