import { randomBytes } from "node:crypto";
import { CadreError, messageOf, suggest } from "../core/errors.js";
import { type Fact, factSchema, type Memory, REMEMBER } from "../core/memory.js";
import type { Organisation } from "../core/organisation.js";
import type { Store } from "../core/store.js";
import type { ToolContext } from "../core/tool.js";
import type { Redact } from "../journal/secrets.js";
import type { FunctionTool } from "../tools/open.js";
import { COLLECTION, checkedText, type Entry, readEntries, SHARED, writeEntry } from "./entries.js";

const MAX_ENTRIES = 2000;

/** The part of the engine that memory works with. */
interface Means {
  store: Store;
  company: { setup: { organisation: Organisation; redact: Redact } };
}

const bareId = (written: string) => written.replace(/[[\]\s]/g, "").toLowerCase();

/** A fact that is there already is not stored twice, which makes the call safe to send again. */
async function keep({ store, company }: Means, scope: string, fact: Fact, runId?: string): Promise<Entry> {
  const text = checkedText(fact.text, company.setup.redact);
  const own = (await readEntries(store.documents)).filter((entry) => entry.scope === scope);
  const old = own.find(({ id }) => id === bareId(fact.replaces ?? ""));
  const same = own.find((entry) => entry.text.toLowerCase() === text.toLowerCase());
  if (same && old && same !== old) await store.documents.delete(COLLECTION, old.id);
  if (same) return same;
  if (!old && own.length >= MAX_ENTRIES) {
    throw new CadreError(
      "conflict",
      `The memory of ${scope} is full, at ${MAX_ENTRIES} entries. Make room with \`cadre memory delete\`.`,
    );
  }
  return writeEntry(store.documents, { id: old?.id ?? randomBytes(5).toString("hex"), scope, text, runId });
}

/** By the run's own copy of the agent. A person who calls the tool writes for the organisation. */
async function scopeOf({ store }: Means, { runId, agent }: ToolContext): Promise<string> {
  if (runId === undefined || agent === undefined) return SHARED;
  const copy = await store.getCopy((await store.getRun(runId))?.copy ?? "");
  const organisation = copy === undefined ? undefined : (JSON.parse(copy) as Organisation);
  return organisation?.agents[agent]?.memory === SHARED ? SHARED : agent;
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
        // The model can mend a refused entry, so it must not be the end of the run.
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
    async add(text, scope = SHARED) {
      const means = await open();
      const agents = Object.values(means.company.setup.organisation.agents).filter((agent) => agent.memory);
      const scopes = [SHARED, ...agents.map(({ name }) => name)];
      if (!scopes.includes(scope)) {
        throw new CadreError("not_found", `No agent "${scope}" has memory. ${suggest(scope, scopes)}`);
      }
      return keep(means, scope, { text });
    },
    async edit(id, written) {
      const means = await open();
      const text = checkedText(written, means.company.setup.redact);
      return writeEntry(means.store.documents, { ...(await find(means, id)), text });
    },
    async delete(id) {
      const means = await open();
      await means.store.documents.delete(COLLECTION, (await find(means, id)).id);
    },
  };
  return { memory, tools: [rememberTool(open)] };
}
