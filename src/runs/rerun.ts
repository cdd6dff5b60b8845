import { wrongCall } from "../core/calls.js";
import { CadreError, suggest } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { hasEnded } from "../core/run.js";
import type { RunRow, Store } from "../core/store.js";
import { writesOfRun } from "../effects/ledger.js";
import { type InheritedWrite, keys, type Outcome } from "../journal/kinds.js";
import { type Entry, type Records, readRecords } from "../journal/records.js";
import { isWithin, pathOf, ROOT_SCOPE } from "../journal/scope.js";
import { createRun } from "./create.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";

/** A run's records as the tree of their scopes. */
interface Branch {
  scope: string;
  records: Entry[];
  children: Map<string, Branch>;
}

function treeOf(records: Records): Branch {
  const root: Branch = { scope: ROOT_SCOPE, records: [], children: new Map() };
  for (const entry of records.all()) {
    if (entry.scope === "") continue;
    let branch = root;
    for (const part of entry.scope.split("/").slice(2)) {
      const child = branch.children.get(part) ?? {
        scope: `${branch.scope}/${part}`,
        records: [],
        children: new Map(),
      };
      branch.children.set(part, child);
      branch = child;
    }
    branch.records.push(entry);
  }
  return root;
}

const outcomeOf = (branch: Branch) =>
  branch.records.find(({ kind }) => kind === keys.outcome)?.value as Outcome | undefined;

function* whole(branch: Branch, scope: string): Generator<Entry> {
  for (const entry of branch.records) if (entry.kind?.rerun !== "drop") yield { ...entry, scope };
  for (const [part, child] of branch.children) yield* whole(child, `${scope}/${part}`);
}

/**
 * What a new run keeps from inside a step that it does again: the plan, and the inner steps that succeeded
 * and depend neither on `from` nor on a failure. The last attempt becomes the first.
 */
function* keptInside(step: Branch, scope: string, from: string | undefined): Generator<Entry> {
  const attempt = Math.max(0, ...[...step.children.keys()].map(Number).filter(Number.isInteger));
  const list = step.children.get(String(attempt)) ?? step;
  const into = list === step ? scope : `${scope}/1`;
  // The skills that a loop started belong to its turns, which are not kept.
  const steps = [...list.children].filter(([segment]) => !segment.includes("~"));
  const leads = (branch: Branch) => from !== undefined && isWithin(from, pathOf(branch.scope));
  const causes = steps.filter(
    ([, branch]) => leads(branch) || !["succeeded", "skipped"].includes(outcomeOf(branch)?.status ?? ""),
  );
  // Rounds after the first cause are dropped. With `from`, only the steps that lead to it count as causes.
  const rounds = causes
    .filter(([, branch]) => from === undefined || leads(branch))
    .map(([, branch]) => outcomeOf(branch)?.round ?? Number.POSITIVE_INFINITY);
  const lastRound = Math.min(...rounds);
  const stale = new Set(causes.map(([segment]) => segment));
  const dependsOnStale = (branch: Branch) => outcomeOf(branch)?.needs?.some((need) => stale.has(need));
  for (let size = -1; size !== stale.size; ) {
    size = stale.size;
    for (const [segment, branch] of steps) if (dependsOnStale(branch)) stale.add(segment);
  }
  for (const entry of list.records) {
    if (entry.kind?.rerun === "upToFailure" && Number(entry.name) <= lastRound && causes.length > 0)
      yield { ...entry, scope: into };
  }
  for (const [segment, branch] of steps) {
    const round = outcomeOf(branch)?.round ?? 0;
    if (round > lastRound) continue;
    if (!stale.has(segment) || (round > 0 && round < lastRound && Number.isFinite(lastRound)))
      yield* whole(branch, `${into}/${segment}`);
    else if (
      !dependsOnStale(branch) &&
      pathOf(branch.scope) !== from &&
      (outcomeOf(branch) || from === undefined || leads(branch))
    ) {
      yield* keptInside(branch, `${into}/${segment}`, from);
    }
  }
}

function* pathsIn(branch: Branch): Generator<string> {
  yield pathOf(branch.scope);
  for (const child of branch.children.values()) yield* pathsIn(child);
}

/** The writes of the first run and of all its reruns. Kept steps count too, since a retry may run them again. */
async function madeSoFar(store: Store, row: RunRow): Promise<InheritedWrite[]> {
  const parent = row.rerunOf === null ? undefined : await store.getRun(row.rerunOf);
  if (parent) return madeSoFar(store, parent);
  // The oldest run that is left has inherited the writes of those that were pruned.
  let made = (await readRecords(store, row.id, keys.rerunWrites)).get(keys.rerunWrites()) ?? [];
  const family = [row];
  for (const { id } of family) {
    made = made.concat(await writesOfRun(store, id));
    family.push(...(await store.listRuns({ rerunOf: id, limit: Number.MAX_SAFE_INTEGER })));
  }
  return made;
}

/** `yes` was said of the files as they then were, and an `ask` rule may have been written since. */
function keepsYes({ company }: Engine, row: RunRow): boolean {
  const { copy, settings } = company.setup;
  return row.copy === copy.hash && !settings.permissions.ask?.length;
}

/** Queues a new run on today's files. A step that is done again needs approval to repeat its writes. */
export async function rerun(
  engine: Engine,
  id: string,
  { from, id: newId, startedBy = [] }: { from?: string; id?: string; startedBy?: string[] },
): Promise<string> {
  const { store } = engine;
  const row = await rowOf(engine, id);
  if (!hasEnded(row.status))
    throw new CadreError("conflict", `The run ${id} is ${row.status}. Resume it, or cancel it first.`);
  const records = await readRecords(store, id);
  const tree = treeOf(records);
  const paths = [...new Set(pathsIn(tree))].filter(Boolean);
  if (from !== undefined && !paths.includes(from))
    throw wrongCall(`The run ${id} has no step "${from}". ${suggest(from, paths)}`);
  const afresh = from === undefined && row.status === "succeeded";
  const kept = afresh ? [] : [...keptInside(tree, ROOT_SCOPE, from)];

  const keptSteps = new Set(kept.flatMap(({ kind, scope }) => (kind === keys.outcome ? pathOf(scope) : [])));
  const entries: Entry[] = [
    ...kept,
    ...records.all().filter(({ kind }) => kind?.rerun === "withRun" && !afresh),
    ...records.all(keys.warning).filter(({ value }) => keptSteps.has(value.step)),
  ];
  const seed = entries.map(({ kind, scope, afterScope, value }): [string, Json] => [
    scope + afterScope,
    (kind === keys.outcome ? { ...(value as Outcome), keptFrom: id } : value) as Json,
  ]);
  seed.push([keys.rerunWrites(), await madeSoFar(store, row)]);
  const named = entries.flatMap(({ kind, value }) => kind?.results?.(value) ?? []);
  const results = [...new Set([...named, ...(row.job.attachments ?? []).map((file) => file.id)])].filter(
    (result) => result !== undefined,
  );

  const starters = [...new Set([...(row.job.startedBy ?? []), ...startedBy])];
  const run = await createRun(
    engine,
    {
      ...row.job,
      id: newId,
      startedBy: starters.length > 0 ? starters : undefined,
      yes: keepsYes(engine, row) ? row.job.yes : undefined,
    },
    { rerun: { of: id, seed: { records: seed, kept: results } } },
  );
  announceQueued(engine, run.id);
  return run.id;
}
