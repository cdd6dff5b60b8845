import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, posix, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import picomatch from "picomatch";
import { toMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { Graph, Organisation } from "../core/organisation.js";
import type { Engine } from "../runs/engine.js";
import { receive } from "./events.js";

const DEFAULT_SETTLE = "3s";

/** What browsers, office programs and transfer tools call a file while they write it. */
const UNFINISHED = /^[.~]|\.(part|partial|filepart|crdownload|download|tmp|temp)$|~$/i;

const isGone = (error: unknown) =>
  ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");

async function* filesUnder(dir: string, folder: string, depth: number): AsyncGenerator<string> {
  const entries = await readdir(resolve(dir, folder), { withFileTypes: true }).catch((error) => {
    if (isGone(error)) return [];
    throw error;
  });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (UNFINISHED.test(entry.name) || entry.name === "node_modules") continue;
    const path = posix.join(folder, entry.name);
    if (!entry.isDirectory()) yield path;
    else if (depth > 1) yield* filesUnder(dir, path, depth - 1);
  }
}

async function* matching(dir: string, written: string): AsyncGenerator<string> {
  const pattern = posix.normalize(written.replaceAll("\\", "/"));
  const { base, glob } = picomatch.scan(pattern);
  // Banks and Windows programs write .CSV as readily as .csv.
  const fits = picomatch(pattern, { nocase: true });
  const depth = glob.includes("**") ? Number.POSITIVE_INFINITY : glob.split("/").length;
  for await (const path of filesUnder(dir, glob ? base : posix.dirname(base), depth))
    if (fits(path)) yield path;
}

/** How a file looked, since when, and whether its event has been taken. */
type Sighting = { stamp: string; since: number; taken?: boolean };

/**
 * Starts a run for each file that has finished arriving. It looks rather than listens, since network drives and
 * containers' volumes announce no changes, and a file that came while no server ran must count too.
 */
export class FileWatcher {
  private readonly engine: Engine;
  private readonly report: (message: string) => void;
  private organisation: Organisation | undefined;
  private sightings = new Map<string, Sighting>();

  constructor(engine: Engine, report: FileWatcher["report"]) {
    this.engine = engine;
    this.report = report;
  }

  /** A fault with one file or folder holds up no other. */
  async look(): Promise<void> {
    const { organisation, settings } = this.engine.company.setup;
    // An edited graph may take a file that it refused before.
    const before = organisation === this.organisation ? this.sightings : new Map<string, Sighting>();
    this.organisation = organisation;
    this.sightings = new Map();
    const faults: string[] = [];
    for (const graph of Object.values(organisation.graphs)) {
      const fail = (error: unknown) => {
        if (!isGone(error)) faults.push(`The files for ${graph.name} are held up. ${messageOf(error)}`);
      };
      try {
        for await (const path of graph.triggers?.file ? matching(settings.dir, graph.triggers.file.path) : [])
          if (!this.engine.closing) await this.attend(graph, path, before).catch(fail);
      } catch (error) {
        fail(error);
      }
    }
    if (faults.length > 0 && !this.engine.closing) throw new Error(faults.slice(0, 5).join("\n"));
  }

  private async attend(graph: Graph, path: string, before: Map<string, Sighting>): Promise<void> {
    const file = resolve(this.engine.company.setup.settings.dir, path);
    const look = async () => {
      const found = await stat(file);
      return { found, stamp: `${found.size}/${found.mtimeMs}/${found.ctimeMs}` };
    };
    const { found, stamp } = await look();
    const key = `${graph.name}/${path}`;
    const known = before.get(key);
    const sighting = known?.stamp === stamp ? known : { stamp, since: performance.now() };
    this.sightings.set(key, sighting);
    const settled =
      performance.now() - sighting.since >= toMs(graph.triggers?.file?.settle ?? DEFAULT_SETTLE);
    // An empty file is one that its writer has only opened.
    if (sighting.taken || !settled || !found.isFile() || found.size === 0) return;
    const hash = createHash("sha256");
    await pipeline(createReadStream(file), hash);
    if ((await look()).stamp !== stamp) return;
    const event = { path, name: basename(path), size: found.size, modifiedAt: found.mtime.toISOString() };
    const id = [path, hash.digest("hex")];
    const { error } = await receive(this.engine, { graph, kind: "file", id, summary: path, event });
    sighting.taken = true;
    if (error) this.report(`${path} did not start ${graph.name}. ${error}`);
  }
}
