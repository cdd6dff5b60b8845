import { messageOf } from "../core/errors.js";
import { fingerprint } from "../org/load.js";
import type { Company } from "../runs/company.js";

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
    const current = fingerprint(this.company.setup.settings.dir);
    if (current === this.seen) return;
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
