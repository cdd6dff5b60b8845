import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openCadre } from "../../src/index.js";
import { type Script, scriptedModel } from "../../src/testing.js";
import { plan } from "../company.js";
import { type Files, folder } from "../org/folder.js";

export const ROOT = join(import.meta.dirname, "../..");

type Env = Record<string, string>;

/** A copy of the starter company in a fresh folder, with `files` in place of its own. */
export function starterFolder(files: Files = {}): string {
  const dir = folder(files);
  for (const name of ["agents", "skills", "graphs", "data", "cadre.yaml"])
    cpSync(join(ROOT, name), join(dir, name), { recursive: true, force: false });
  return dir;
}

/** Opens a copy with a scripted model, whose every reply must be used. It sees no variable but PATH and `env`. */
export async function starter({ script = {} as Script, env = {} as Env, files = {} as Files } = {}) {
  const dir = starterFolder(files);
  const model = scriptedModel(script);
  onTestFinished(() => model.assertDone());
  async function open(variables: Env) {
    const cadre = await openCadre({
      dir,
      env: { PATH: process.env.PATH, ...variables },
      models: { default: model },
    });
    onTestFinished(() => cadre.close());
    return cadre;
  }
  /** All that `agent` was told in its nth model call. */
  const told = (agent: string, nth = 0) =>
    model.requests
      .filter((request) => request.agent === agent)
      [nth].messages.map(({ text }) => text)
      .join("\n");
  /** Replaces files while the company is open, which spares a test the start of more servers. */
  const put = (changed: Files) => {
    for (const [path, content] of Object.entries(changed)) writeFileSync(join(dir, path), content);
  };
  const report = () => {
    const names = readdirSync(join(dir, "reports")).filter((name) => name.endsWith(".md"));
    expect(names).toHaveLength(1);
    return readFileSync(join(dir, "reports", names[0]), "utf8");
  };
  return { cadre: await open(env), open, dir, model, told, put, report };
}

/** The two plans that take a request from the director to one employee. */
export function route(path: string, step: object = {}): Script {
  const [manager, employee] = path.split("/");
  return {
    director: [plan([{ agent: manager, task: "Do what the user asks." }])],
    [manager]: [plan([{ agent: employee, task: "Do what the user asks.", ...step }])],
  };
}

/** Approves the one thing that `run` waits for, and carries it on. */
export async function approve(cadre, run, decision: object = {}) {
  expect(run).toMatchObject({ status: "waiting", pending: [{ kind: "approval" }] });
  await cadre.decide(run.pending[0].id, { action: "approve", ...decision });
  return cadre.resume(run.id);
}

/** Fails with the run's own error, which says more than its status. */
export function succeeded(run) {
  expect(run.error ?? run.status).toBe("succeeded");
  return run;
}
