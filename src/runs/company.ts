import { hashText, hashValue } from "../core/json.js";
import type { Models } from "../core/model.js";
import type { Documents } from "../core/store.js";
import type { Intercept, Tools } from "../core/tool.js";
import { type Redact, redactor } from "../journal/secrets.js";
import { type GivenModel, type ModelOptions, openModels } from "../models/open.js";
import { type Loaded, loadOrganisation, type Source } from "../org/load.js";
import { secretsOfModel } from "../org/secrets.js";
import { type GivenTool, openTools } from "../tools/open.js";

/** One reading of an organisation's files, with its models and tools. */
export interface Setup extends Loaded {
  /** The organisation as JSON, with its hash. Each new run stores this copy. */
  copy: { hash: string; json: string };
  models: Models;
  tools: Tools;
  secrets: string[];
  redact: Redact;
}

export interface Makings {
  source: Source;
  models: Record<string, GivenModel>;
  tools: GivenTool[];
  intercept?: Intercept;
  onDownload?: ModelOptions["progress"];
  /** Where logins are kept. The store is opened only when a server asks for one. */
  documents?(): Promise<Documents>;
}

const connections = ({ settings }: Loaded) =>
  hashValue([settings.servers, settings.tools, settings.models, settings.env]);

function setUp(loaded: Loaded, makings: Makings, last?: Setup): Setup {
  const { settings } = loaded;
  const kept = last && connections(last) === connections(loaded) ? last : undefined;
  const given = Object.values(makings.models).flatMap((model) =>
    typeof model === "object" ? secretsOfModel({ ...model }) : [],
  );
  const secrets = [...settings.secrets, ...given];
  const redact = redactor(secrets);
  const organisation = redact(loaded.organisation);
  const json = JSON.stringify(organisation);
  const pasted = "An agent, skill or graph holds the value of a secret, which runs will see as [secret].";
  return {
    ...loaded,
    organisation,
    warnings: organisation === loaded.organisation ? loaded.warnings : [...loaded.warnings, pasted],
    copy: { hash: hashText(json), json },
    models: kept?.models ?? openModels(settings, { given: makings.models, progress: makings.onDownload }),
    tools:
      kept?.tools ??
      openTools({ ...settings, documents: makings.documents }, makings.tools, makings.intercept),
    secrets,
    redact,
  };
}

/** The organisation as it stands today. After a reload, a run in progress keeps its old connections. */
export class Company {
  setup: Setup;
  private readonly makings: Makings;
  private readonly users = new Map<Tools, { setup: Setup; count: number }>();

  private constructor(makings: Makings, loaded: Loaded) {
    this.makings = makings;
    this.setup = setUp(loaded, makings);
  }

  static async open(makings: Makings): Promise<Company> {
    return new Company(makings, await loadOrganisation(makings.source));
  }

  get source(): Source {
    return this.makings.source;
  }

  async reload(): Promise<void> {
    const loaded = await loadOrganisation({ ...this.makings.source, despiteFaults: false });
    await this.using(async (last) => {
      this.setup = setUp(loaded, this.makings, last);
    });
  }

  async using<T>(work: (setup: Setup) => Promise<T>): Promise<T> {
    const { setup } = this;
    const users = this.users.get(setup.tools) ?? { setup, count: 0 };
    this.users.set(setup.tools, users);
    users.count++;
    try {
      return await work(setup);
    } finally {
      if (--users.count === 0 && setup.tools !== this.setup.tools) {
        this.users.delete(setup.tools);
        await disconnect(setup);
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.setup, ...[...this.users.values()].map(({ setup }) => setup)].map(disconnect));
  }
}

const disconnect = ({ tools, models }: Setup) => Promise.all([tools.close(), models.close()]);
