import { CadreError, suggest } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { hasEnded } from "../core/run.js";
import type { RunRow, Store } from "../core/store.js";
import { isWithin, type Prior, priorOf } from "../journal/place.js";
import { type Outcome, ROOT_SCOPE } from "../journal/records.js";
import { createRun, wrongCall } from "./create.js";
import { announceQueued, type Engine, rowOf } from "./engine.js";
import { pathOf } from "./summary.js";

/** A run's records as the tree of their scopes. */
interface Branch {
  scope: string;
  /** By name; the outcome's is "". */
  records: Map<string, Json>;
  children: Map<string, Branch>;
}

function treeOf(records: Map<string, Json>): Branch {
  const root: Branch = { scope: ROOT_SCOPE, records: new Map(), children: new Map() };
  for (const [key, value] of records) {
    if (!key.startsWith(ROOT_SCOPE)) continue;
    const [scope = ""] = key.split("!", 1);
    let branch = root;
    for (const part of scope.split("/").slice(2)) {
      const child = branch.children.get(part) ?? {
        scope: `${branch.scope}/${part}`,
        records: new Map(),
        children: new Map(),
      };
      branch.children.set(part, child);
      branch = child;
    }
    branch.records.set(key.slice(scope.length), value);
  }
  return root;
}

const outcomeOf = (branch: Branch) => branch.records.get("") as Outcome | undefined;

function* whole(branch: Branch, scope: string): Generator<[string, Json]> {
  for (const [name, value] of branch.records) yield [scope + name, value];
  for (const [part, child] of branch.children) yield* whole(child, `${scope}/${part}`);
}

/**
 * What a new run keeps from inside a step that it does again: the plan, and the inner steps that succeeded
 * and depend neither on `from` nor on a failure. The last attempt becomes the first.
 */
function* keptInside(step: Branch, scope: string, from: string | undefined): Generator<[string, Json]> {
  const attempt = Math.max(0, ...[...step.children.keys()].map(Number).filter(Number.isInteger));
  const list = step.children.get(String(attempt)) ?? step;
  const into = list === step ? scope : `${scope}/1`;
  // The skills that a loop started belong to its turns, which are not kept.
  const steps = [...list.children].filter(([segment]) => !segment.includes("~"));
  const leads = (branch: Branch) => from !== undefined && isWithin(from, pathOf(branch.scope));
  const causes = steps.filter(
    ([, branch]) => leads(branch) || !["succeeded", "skipped"].includes(outcomeOf(branch)?.status ?? ""),
  );
  // A failure that a later plan got past is history, unless the rerun starts there.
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
  for (const [name, value] of list.records) {
    if (name.startsWith("!plan:") && Number(name.slice(6)) <= lastRound && causes.length > 0)
      yield [into + name, value];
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

/** The effects of the first run and of all its reruns. Those of kept steps count too: a retry may come back to them. */
async function madeSoFar(store: Store, row: RunRow): Promise<Prior[]> {
  const parent = row.rerunOf === null ? undefined : await store.getRun(row.rerunOf);
  if (parent) return madeSoFar(store, parent);
  // The oldest that is left has inherited those of the runs that were pruned.
  const made = ((await store.records(row.id, "!prior")).get("!prior") as Prior[] | undefined) ?? [];
  const family = [row];
  for (const { id } of family) {
    for (const effect of await store.effects(id))
      if (effect.status !== "failed") made.push({ ...priorOf(effect), runId: id });
    family.push(...(await store.listRuns({ rerunOf: id, limit: Number.MAX_SAFE_INTEGER })));
  }
  return made;
}

/** Queues a new run on today's files. Any effect that the old run made, in a step that is done again, asks first. */
export async function rerun(
  engine: Engine,
  id: string,
  { from, id: newId }: { from?: string; id?: string },
): Promise<string> {
  const { store } = engine;
  const row = await rowOf(engine, id);
  if (!hasEnded(row.status))
    throw new CadreError("conflict", `The run ${id} is ${row.status}. Resume it, or cancel it first.`);
  const records = await store.records(id);
  const tree = treeOf(records);
  const paths = [...new Set(pathsIn(tree))].filter(Boolean);
  if (from !== undefined && !paths.includes(from))
    throw wrongCall(`The run ${id} has no step "${from}". ${suggest(from, paths)}`);
  const afresh = from === undefined && row.status === "succeeded";
  const kept = afresh ? [] : [...keptInside(tree, ROOT_SCOPE, from)];

  const prior = await madeSoFar(store, row);
  const keptSteps = new Set(kept.flatMap(([key]) => (key.includes("!") ? [] : pathOf(key))));
  const flags = [...records].filter(
    ([key, flag]) => key.startsWith("!flag:") && keptSteps.has((flag as { step: string }).step),
  );
  const shared = [...records].filter(([key]) => !afresh && (key === "!opening" || key.startsWith("!file:")));
  const seed: [string, Json][] = [...kept, ...shared, ...flags, ["!prior", prior as unknown as Json]];
  const ids = seed.flatMap(([, record]) => {
    const {
      result,
      id: file,
      previous,
    } = record as { result?: string; id?: string; previous?: { result: string } };
    return result ?? file ?? previous?.result ?? [];
  });
  const results: [string, string][] = [];
  for (const result of new Set(ids)) results.push([result, (await store.result(id, result)) ?? "{}"]);

  const run = await createRun(
    engine,
    { ...row.job, id: newId },
    { rerun: { of: id, seed: { records: seed, results } } },
  );
  announceQueued(engine, run.id);
  return run.id;
}
