import { resolve } from "node:path";
import {
  generationOf,
  grantOf,
  isTrusted,
  type Made,
  type Workspace,
  workspacePath,
} from "../core/workspace.js";
import type { ContextWith, StepContext } from "../journal/context.js";
import { attachedFiles } from "../journal/files.js";
import { ROOT_SCOPE } from "../journal/scope.js";
import { runFolder } from "../journal/versions.js";

export type WorkspaceContext = ContextWith<"id" | "job" | "organisation" | "settings" | "records"> &
  Pick<StepContext, "skills">;

/**
 * What the run has made, oldest first, since records come back from the store in another order. What the nearest steps
 * made comes last, so that each row of a `forEach` finds its own.
 */
function madeSoFar({ run, scope }: WorkspaceContext, kind: "files" | "folders") {
  const above = [...scope.matchAll(/(?<=.)\//g)].map(({ index }) => scope.slice(0, index));
  const all = [ROOT_SCOPE, ...above, scope].flatMap((each) =>
    run.records.filesUnder(each, kind).sort((a, b) => generationOf(a) - generationOf(b)),
  );
  const own = new Set(run.records.filesUnder(scope, kind));
  return [...new Set(all.reverse())].reverse().map((recorded) => {
    const file = resolve(run.settings.dir, recorded);
    return { file, path: workspacePath(file), own: own.has(recorded) };
  });
}

const isMade = (entry: Omit<Made, "path"> & Partial<Made>): entry is Made => entry.path !== undefined;

/**
 * The workspace of an agent that has a shell. It is worked out from the run's records, so it is the same after a
 * wait, a rerun or a takeover.
 */
export function workspaceOf(ctx: WorkspaceContext): Workspace | undefined {
  const { run, agent } = ctx;
  const { settings } = run;
  if (!agent.shell || !settings.servers.files?.bundled) return undefined;
  const names = ctx.skills?.length ? ctx.skills : agent.skills;
  const attached = attachedFiles(run).map(({ name, file }) => ({ path: name, file, own: false }));
  const files = madeSoFar(ctx, "files");
  const stored = resolve(settings.dir, ".cadre", "files");
  return {
    settings,
    runFolder: runFolder(settings.dir, run.id),
    skills: names.flatMap((name) => run.organisation.skills[name] ?? []),
    made: [...attached, ...files.filter(isMade)],
    folders: madeSoFar(ctx, "folders").filter(isMade),
    given: files.flatMap(({ file, path }) => (path === undefined && file.startsWith(stored) ? file : [])),
    grant: grantOf(settings.scripts, [agent.name, ...names]),
    trusted: isTrusted(settings.scripts, [agent.name, ...names]),
  };
}
