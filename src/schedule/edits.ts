import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import { fingerprint } from "../org/load.js";
import type { Company } from "../runs/company.js";

/** Editors and git replace a file in steps. Read in between, a graph and its schedule would seem to be gone. */
const SETTLE_MS = 200;

/** Keeps a company in step with its files. */
export class Edits {
  /** What is wrong with the files on disk. */
  problem: string | undefined;
  private seen: string | undefined;
  private readonly company: Company;

  constructor(company: Company) {
    this.company = company;
  }

  /** Reads the files again if any has changed. Throws once for each broken edit. */
  async pickUp(): Promise<void> {
    // Taken before the reading, so that an edit made during it is seen next time.
    const { dir } = this.company.setup.settings;
    const current = fingerprint(dir);
    if (current === this.seen) return;
    if (this.seen !== undefined) {
      await sleep(SETTLE_MS);
      if (fingerprint(dir) !== current) return;
    }
    this.seen = current;
    try {
      await this.company.reload();
      this.problem = undefined;
    } catch (error) {
      this.problem = this.company.setup.redact(messageOf(error));
      throw new Error(`The edited files are wrong, so the last good ones stay in use.\n${this.problem}`);
    }
  }
}
