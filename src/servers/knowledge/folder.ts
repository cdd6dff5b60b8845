import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { bindable } from "../sqlite.js";
import { readers } from "./formats.js";
import { type Passage, splitSection } from "./passages.js";

export const FOLDER = "data/documents";

export interface Skipped {
  file: string;
  reason: string;
}

export interface Listing {
  /** Each document's path from the workspace, with a stamp that changes whenever the file does. */
  stamps: Map<string, string>;
  skipped: Skipped[];
}

/** Lists the documents without reading them. Hidden files and Word's lock files are not documents. */
export function listDocuments(dir: string, maxMb: number): Listing {
  const listing: Listing = { stamps: new Map(), skipped: [] };

  function visit(file: string, entry?: Dirent): void {
    try {
      if (entry && !entry.isDirectory()) {
        listing.stamps.set(file, stampOf(join(dir, file), entry, maxMb));
        return;
      }
      for (const child of readdirSync(join(dir, file), { withFileTypes: true })) {
        if (!/^(\.|~\$)/.test(child.name)) visit(`${file}/${child.name}`, child);
      }
    } catch (error) {
      listing.skipped.push({ file, reason: (error as Error).message });
    }
  }

  if (existsSync(join(dir, FOLDER))) visit(FOLDER);
  return listing;
}

function stampOf(path: string, entry: Dirent, maxMb: number): string {
  if (!entry.isFile()) throw new Error("it is a link or a special file; copy the document here");
  if (!readerOf(path))
    throw new Error(`its format is not read; save it as ${[...readers.keys()].join(", ")}`);
  const { size, mtimeMs, ctimeMs } = statSync(path);
  if (size > maxMb * 1e6)
    throw new Error(`it is larger than ${maxMb} MB; split it or raise KNOWLEDGE_MAX_MB`);
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

function readerOf(path: string) {
  return readers.get(extname(path).toLowerCase());
}

/** A document's passages, or the reason that it has none. */
export async function readDocument(path: string): Promise<{ passages: Passage[]; problem: string | null }> {
  try {
    const sections = await readerOf(path)?.(await readFile(path));
    const passages = (sections ?? []).flatMap(({ heading, text, start }) =>
      splitSection({ heading: bindable(heading), text: bindable(text), start }),
    );
    return { passages, problem: passages.length > 0 ? null : "it has no text" };
  } catch (error) {
    return { passages: [], problem: error instanceof Error ? error.message : String(error) };
  }
}
