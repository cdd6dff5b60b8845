import { getHeapStatistics } from "node:v8";
import type { Reader } from "../core/data.js";
import { CadreError } from "../core/errors.js";
import { asText, hashText, type Json } from "../core/json.js";
import type { Store } from "../core/store.js";
import { Citations } from "./citations.js";

const MB = 2 ** 20;
const HEAP = getHeapStatistics().heap_size_limit;
/** How much of the results that it has read lately a run keeps at hand, in characters of JSON. */
const AT_HAND = Math.min(16 * MB, HEAP / 64);
/** The most that is gathered into one value. Storing a value takes several copies, and a string's length is limited. */
export const MOST_GATHERED = Math.min(400 * MB, Math.max(4 * MB, (HEAP - 96 * MB) / 8));
/** The most that `show` gives of a run's results, and again of its writes' arguments. */
export const MOST_SHOWN = MOST_GATHERED / 4;

type Path = (string | number)[];

/** A stored output. Its id is the hash of its content, so data that is only carried is stored once. */
export interface Result {
  id: string;
  output: Json;
  text: string;
  /** Its length as it is stored. */
  size: number;
  /** It stands for outputs that were too large to gather, and its text says so. */
  tooLarge?: true;
  /** Its text only sums its output up. */
  summary?: true;
  /** For a report in words: the lists and objects that it cites. */
  cited?: Json[];
  /** The text of each table that stands inside this result, by its path from the result. */
  tables?: [Path, text: string][];
  /** Each report that stands inside this result, with what it cites. */
  reports?: [words: string, cited: Json[]][];
}

type Stored = Omit<Result, "id" | "text" | "size"> & { text?: string };

function parse(id: string, json: string): Result {
  const stored = JSON.parse(json) as Stored;
  return { ...stored, id, size: json.length, text: stored.text ?? asText(stored.output) };
}

export async function readResult(store: Pick<Store, "result">, runId: string, id: string): Promise<Result> {
  const json = await store.result(runId, id);
  if (json === undefined) throw new CadreError("not_found", `The run ${runId} has no result ${id}.`);
  return parse(id, json);
}

const reportsIn = ({ output, cited, reports = [] }: Result): [Json, Json[]][] =>
  cited ? [[output, cited], ...reports] : reports;

const isStructured = (value: unknown): value is Record<string, Json> =>
  typeof value === "object" && value !== null;

/**
 * The results of one run. A value that is handed on by reference is recognised, and keeps its text and what it
 * cites. All of that is stored with any result that holds the value, and a new result is read back from what is
 * stored, so a run sees the same whether or not it has paused. Only those used lately are held; the others are read
 * from the store again.
 */
export class Results {
  /** The one used last comes last. */
  private readonly byId = new Map<string, Result>();
  private heldSize = 0;
  private readonly stored = new Set<string>();
  private readonly byOutput = new WeakMap<object, Result>();
  private readonly texts = new WeakMap<object, string>();
  private readonly summedUp = new WeakSet<object>();
  private readonly citations = new Citations();
  private readonly read: (id: string) => Promise<Result>;
  private readonly write: (id: string, json: string) => void;

  constructor(read: Results["read"], write: Results["write"]) {
    this.read = read;
    this.write = write;
  }

  keep(output: Json, text?: string, cited = this.citations.of(output)): Result {
    const known = text === undefined && isStructured(output) ? this.byOutput.get(output) : undefined;
    if (known) return known;
    const own = text ?? this.textOf(output);
    const stored = {
      output,
      text: own === asText(output) ? undefined : own,
      cited,
      ...(this.isSummedUp(output) && { summary: true as const }),
    };
    return this.store({ ...stored, ...this.partsOf(output, cited) });
  }

  /** Stores a value that the run itself will not read again, and gives its id. */
  file(output: Json): string {
    const json = JSON.stringify({ output });
    const id = hashText(json, 24);
    if (!this.stored.has(id)) this.write(id, json);
    this.stored.add(id);
    return id;
  }

  /** Stores the list of these results' outputs, with null where there is none. */
  async gather(ids: readonly (string | undefined)[]): Promise<Result> {
    const outputs: Json[] = [];
    const reports: [Json, Json[]][] = [];
    let size = 0;
    for (const id of ids) {
      const result = id === undefined ? undefined : await this.peek(id);
      for (const report of result ? reportsIn(result) : []) reports.push(report);
      size += result?.size ?? 0;
      if (result?.tooLarge || size > MOST_GATHERED) {
        const text =
          `The outputs of the ${ids.length} items come to more than ${Math.floor(MOST_GATHERED / MB)} MB, which is too ` +
          "much to hold as one list. Have each item give less, or give Node a larger --max-old-space-size.";
        return this.store({ output: null, text, tooLarge: true });
      }
      outputs.push(result?.output ?? null);
    }
    this.citations.hold("gather", reports);
    const list = this.keep(outputs);
    this.citations.release("gather");
    return list;
  }

  /** A result to work with. What its reports cite is kept until `scope` is released, or else for the whole run. */
  async get(id: string, scope = ""): Promise<Result> {
    const result = await this.peek(id);
    if (result.tooLarge) throw new CadreError("invalid_output", result.text);
    this.citations.hold(scope, reportsIn(result));
    return result;
  }

  /** Says that the work in a scope has ended. */
  release(scope: string): void {
    this.citations.release(scope);
  }

  /** A result to show, for which the text is enough. */
  async peek(id: string): Promise<Result> {
    const result = this.byId.get(id) ?? (await this.read(id));
    return this.hold(this.byId.get(id) ?? this.remember(result));
  }

  /** Whether a result is among those used lately. */
  holds(id: string): boolean {
    return this.byId.has(id);
  }

  /** How a value reads to a person or a model: a table as its tool printed it, not as JSON. */
  readonly textOf = (value: Json): string =>
    (isStructured(value) ? this.texts.get(value) : undefined) ?? asText(value);

  readonly citedBy = (value: Json): Json[] => this.citations.of(value) ?? [];

  /** Says that the text with which `output` is about to be kept only sums it up. */
  noteSummary(output: Json): void {
    if (isStructured(output)) this.summedUp.add(output);
  }

  /** A value's text for a model, which gets the data too where the text only sums it up. */
  readonly withData = (value: Json, text = this.textOf(value)): string =>
    this.isSummedUp(value) ? `${text}\n${asText(value)}` : text;

  readonly forModel: Reader = { textOf: (value) => this.withData(value), citedBy: this.citedBy };

  private isSummedUp(value: Json): boolean {
    return isStructured(value) && this.summedUp.has(value);
  }

  private store(stored: Stored): Result {
    const json = JSON.stringify(stored);
    const id = hashText(json, 24);
    if (!this.stored.has(id)) this.write(id, json);
    return this.hold(this.byId.get(id) ?? this.remember(parse(id, json)));
  }

  private hold(result: Result): Result {
    if (!this.byId.delete(result.id)) this.heldSize += result.size;
    this.byId.set(result.id, result);
    if (this.heldSize <= AT_HAND) return result;
    for (const { id, size } of this.byId.values()) {
      if (this.heldSize <= AT_HAND || id === result.id) break;
      this.byId.delete(id);
      this.citations.release(id);
      this.heldSize -= size;
    }
    return result;
  }

  private partsOf(output: Json, cited: Json[] = []): Pick<Result, "tables" | "reports"> {
    const tables: [Path, string][] = [];
    const reports = new Map<string, Json[]>();
    const visit = (value: Json, path: Path): void => {
      const inner = typeof value === "string" && value !== output ? this.citations.of(value) : undefined;
      if (inner && !reports.has(value as string)) {
        reports.set(value as string, inner);
        visit(inner, ["reports", reports.size - 1, 1]);
      }
      if (!isStructured(value)) return;
      const text = value === output ? undefined : this.texts.get(value);
      if (text !== undefined) tables.push([[...path], text]);
      for (const key of Object.keys(value)) {
        path.push(key);
        visit(value[key] as Json, path);
        path.pop();
      }
    };
    visit(output, ["output"]);
    visit(cited, ["cited"]);
    return { ...(tables.length > 0 && { tables }), ...(reports.size > 0 && { reports: [...reports] }) };
  }

  private remember(result: Result): Result {
    const { id, output, text, tables = [] } = result;
    this.stored.add(id);
    this.citations.hold(id, reportsIn(result));
    for (const [path, own] of tables)
      this.texts.set(
        path.reduce((value: object, key) => Reflect.get(value, key), result),
        own,
      );
    if (!isStructured(output)) return result;
    this.byOutput.set(output, result);
    if (result.summary) this.summedUp.add(output);
    if (text !== asText(output)) this.texts.set(output, text);
    return result;
  }
}
