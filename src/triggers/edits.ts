import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import { agentFiles } from "../org/agent-files.js";
import { fingerprint } from "../org/load.js";
import type { Company } from "../runs/company.js";

/** Editors and git replace a file in steps, and a reading between them would find a graph and its schedule gone. */
const SETTLE_MS = 200;

/** Keeps a company in step with its files. */
export class Edits {
  /** What is wrong with the files on disk. */
  problem: string | undefined;
  /** The agents whose files are new, and which that keeps out of use. */
  unloaded: { name: string; description: string }[] = [];
  private seen: string | undefined;
  private readonly company: Company;

  constructor(company: Company) {
    this.company = company;
  }

  /** Reads the files again if any has changed. Throws once for each broken edit. */
  async pickUp(): Promise<void> {
    // The files' state is noted before they are read, so that an edit made during it is seen next time.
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
      this.unloaded = [];
    } catch (error) {
      const { redact, organisation } = this.company.setup;
      this.problem = redact(messageOf(error));
      this.unloaded = redact(agentFiles(dir).filter(({ name }) => !Object.hasOwn(organisation.agents, name)));
      throw new Error(`The edited files are wrong, so the last good ones stay in use.\n${this.problem}`);
    }
  }
}
