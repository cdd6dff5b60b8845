import { randomBytes } from "node:crypto";
import { CadreError, messageOf, suggest } from "../core/errors.js";
import { type Fact, factSchema, type Memory, REMEMBER } from "../core/memory.js";
import type { Organisation } from "../core/organisation.js";
import type { Settings } from "../core/settings.js";
import type { Store } from "../core/store.js";
import type { ToolContext } from "../core/tool.js";
import { userOf, usersScope } from "../core/user.js";
import type { Redact } from "../journal/secrets.js";
import type { FunctionTool } from "../tools/open.js";
import {
  COLLECTION,
  checkedText,
  type Entry,
  isStanding,
  readEntries,
  SHARED,
  writeEntry,
} from "./entries.js";

const MAX_ENTRIES = 2000;
/** Every rule is in every brief. */
const MAX_RULES = 100;

/** The part of the engine that memory works with. */
interface Means {
  store: Store;
  company: { setup: { organisation: Organisation; settings: Settings; redact: Redact } };
}

const bareId = (written: string) => written.replace(/[[\]\s]/g, "").toLowerCase();

async function write(
  { documents }: Store,
  entry: Parameters<typeof writeEntry>[1],
  all: Entry[],
): Promise<Entry> {
  const rules = all.filter(({ scope, standing }) => standing && scope === entry.scope);
  if (isStanding(entry) && rules.length >= MAX_RULES && !rules.some(({ id }) => id === entry.id))
    throw new CadreError(
      "conflict",
      `${entry.scope} has ${MAX_RULES} standing rules already. Delete or merge some first.`,
    );
  return writeEntry(documents, entry);
}

/** A fact that is there already is not stored twice, which makes the call safe to send again. */
async function keep(
  { store, company }: Means,
  scope: string,
  fact: Fact & Pick<Entry, "pinned">,
  runId?: string,
): Promise<Entry> {
  const text = checkedText(fact.text, company.setup.redact);
  const own = (await readEntries(store.documents)).filter((entry) => entry.scope === scope);
  const old = own.find(({ id }) => id === bareId(fact.replaces ?? ""));
  const same = own.find((entry) => entry.text.toLowerCase() === text.toLowerCase());
  if (same && old && same !== old) await store.documents.delete(COLLECTION, old.id);
  if (same) return fact.pinned === undefined ? same : write(store, { ...same, pinned: fact.pinned }, own);
  if (!old && own.length >= MAX_ENTRIES) {
    throw new CadreError(
      "conflict",
      `The memory of ${scope} is full, at ${MAX_ENTRIES} entries. Make room with \`cadre memory delete\`.`,
    );
  }
  const id = old?.id ?? randomBytes(5).toString("hex");
  // A rule that is corrected stays one.
  return write(store, { id, scope, text, pinned: fact.pinned ?? (old?.pinned || undefined), runId }, own);
}

/** The scope that a call writes to, by the run's own copy of the agent. A person writes for the organisation. */
async function scopeOf({ store, company }: Means, { runId, agent }: ToolContext): Promise<string> {
  if (runId === undefined || agent === undefined) return SHARED;
  const row = await store.getRun(runId);
  const copy = await store.getCopy(row?.copy ?? "");
  const organisation = copy === undefined ? undefined : (JSON.parse(copy) as Organisation);
  const scope = organisation?.agents[agent]?.memory === SHARED ? SHARED : agent;
  return usersScope(scope, userOf(row?.job.context, company.setup.settings.userKey));
}

function rememberTool(open: () => Promise<Means>): FunctionTool {
  return {
    name: REMEMBER,
    description: "Keep a fact for later runs. Only for what the user says should go on holding.",
    input: factSchema,
    readOnly: false,
    idempotent: true,
    openWorld: false,
    async run(args, context) {
      const means = await open();
      const scope = await scopeOf(means, context);
      const entry = await keep(means, scope, factSchema.parse(args), context.runId).catch((cause) => {
        // The model can reword a refused entry, so the refusal goes back to it as the tool's failure.
        throw new CadreError("tool_failed", messageOf(cause), { cause });
      });
      return `Remembered as [${entry.id}].`;
    },
  };
}

async function find({ store }: Means, id: string): Promise<Entry> {
  const entry = (await readEntries(store.documents)).find((each) => each.id === bareId(id));
  if (entry) return entry;
  throw new CadreError("not_found", `There is no entry "${id}". \`cadre memory\` lists them.`);
}

/** Memory as a person looks after it, and the tool by which agents write to it. Opens nothing until used. */
export function openMemory(open: () => Promise<Means>): { memory: Memory; tools: FunctionTool[] } {
  const memory: Memory = {
    list: async () => readEntries((await open()).store.documents),
    async add(text, scope = SHARED, { standing } = {}) {
      const means = await open();
      const agents = Object.values(means.company.setup.organisation.agents).filter((agent) => agent.memory);
      const scopes = [SHARED, ...agents.map(({ name }) => name)];
      if (!scopes.includes(scope.replace(/\/.*/s, ""))) {
        throw new CadreError("not_found", `No agent "${scope}" has memory. ${suggest(scope, scopes)}`);
      }
      return keep(means, scope, { text, pinned: standing });
    },
    async edit(id, written, { standing } = {}) {
      const means = await open();
      const text = checkedText(written, means.company.setup.redact);
      const entry = await find(means, id);
      const all = await readEntries(means.store.documents);
      return write(means.store, { ...entry, text, pinned: standing ?? entry.pinned }, all);
    },
    async recall(task = "") {
      const [{ store, company }, { choose }] = await Promise.all([open(), import("./recall.js")]);
      const { organisation, settings } = company.setup;
      const entries = await readEntries(store.documents);
      const ids = (some: Entry[]) => some.map(({ id }) => id);
      return Object.values(organisation.agents).flatMap(({ name, memory }) => {
        if (!memory) return [];
        const { given, leftOut } = choose(entries, name, userOf(undefined, settings.userKey), [task]);
        return { agent: name, given: ids(given), leftOut: ids(leftOut) };
      });
    },
    async delete(id) {
      const means = await open();
      await means.store.documents.delete(COLLECTION, (await find(means, id)).id);
    },
  };
  return { memory, tools: [rememberTool(open)] };
}
