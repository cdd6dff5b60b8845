import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { getEncoding } from "encoding-sniffer/sniffer";
import { CadreError, messageOf } from "../core/errors.js";
import { shorten } from "../core/json.js";
import type { Path } from "../core/references.js";

const MAX_FILE_MB = 2;
const MAX_FAULTS = 100;

/** Where a value, or with `key` the key above it, stands: the text that follows the file's name. */
export type Locate = (path: Path, key: boolean) => string;

/** One file, or one definition given in code, with all that was found wrong in it. */
export class Document {
  readonly faults = new Set<string>();
  readonly warnings = new Set<string>();
  locate: Locate = (path) =>
    path.map((part) => (typeof part === "number" ? `[${part}]` : `.${part}`)).join("");

  /** The faults of a document that is not `needed` are reported as warnings. */
  constructor(
    readonly name: string,
    public needed: boolean,
  ) {}

  /** `where` is a path into the document's value, or a place that is already worked out. */
  fault(where: Path | string, message: string, key = false): undefined {
    if (this.faults.size < MAX_FAULTS) this.faults.add(this.line(where, message, key));
    return undefined;
  }

  warn(where: Path | string, message: string, key = false): undefined {
    if (this.warnings.size < MAX_FAULTS) this.warnings.add(this.line(where, message, key));
    return undefined;
  }

  private line(where: Path | string, message: string, key: boolean): string {
    const place = typeof where === "string" ? where : this.locate(where, key);
    return `${this.name}${place}  ${shorten(message, 600)}`.replace(/\p{Cc}/gu, " ");
  }
}

/** Everything that one load has opened. */
export class Documents {
  private readonly all: Document[] = [];

  constructor(readonly dir: string) {}

  open(name: string, needed = true): Document {
    const document = new Document(name, needed);
    this.all.push(document);
    return document;
  }

  /** The file's text with `\n` line ends, or undefined after a fault. */
  text(document: Document): string | undefined {
    try {
      const path = resolve(this.dir, document.name);
      const stats = statSync(path);
      if (!stats.isFile()) return document.fault("", "This is not a file.");
      if (stats.size > MAX_FILE_MB * 2 ** 20) {
        return document.fault("", `The file is larger than ${MAX_FILE_MB} MB. Keep data in data/ instead.`);
      }
      const bytes = readFileSync(path);
      const encoding = getEncoding(bytes.subarray(0, 3), { defaultEncoding: "utf-8" });
      return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
    } catch (error) {
      const undecoded = error instanceof TypeError;
      return document.fault(
        "",
        undecoded ? "Save the file as UTF-8." : `It cannot be read: ${messageOf(error)}`,
      );
    }
  }

  /** An `invalid_files` error with a line for each fault, if a needed document has any. */
  fault(): CadreError | undefined {
    const faults = this.all.flatMap((document) => (document.needed ? [...document.faults] : []));
    return faults.length > 0 ? new CadreError("invalid_files", faults.join("\n")) : undefined;
  }

  /** The warnings. Throws the fault, if there is one. */
  conclude(): string[] {
    const fault = this.fault();
    if (fault) throw fault;
    return this.all.flatMap((document) => [
      ...[...document.faults].map((fault) => fault.replace("  ", "  Left out: ")),
      ...document.warnings,
    ]);
  }
}
