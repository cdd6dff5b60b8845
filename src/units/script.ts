import { rm } from "node:fs/promises";
import { join } from "node:path";
import { CadreError, errorFrom, failureOf } from "../core/errors.js";
import { hashText, hashValue, type Json, type JsonObject } from "../core/json.js";
import type { Skill } from "../core/organisation.js";
import { isTrusted, scriptTimeoutMs } from "../core/workspace.js";
import { callTool } from "../effects/gate.js";
import { keepFiles } from "../journal/files.js";
import { passHalts } from "../journal/halt.js";
import { keys } from "../journal/kinds.js";
import { pause, withRetries } from "../journal/retry.js";
import { runFolder } from "../journal/versions.js";
import type { StepResult, UnitContext } from "./brief.js";
import { complete } from "./model-call.js";

const CATCH_UP_MS = 1000;

type ScriptCall = { tool: string; args: JsonObject } | { prompt: string; schema?: JsonObject };

/**
 * Answers a script's calls. Each is named by its content, so that parallel calls replay in any order.
 * A restarted script must repeat every call that it made before, and no new call runs until it has.
 */
function server(ctx: UnitContext, skill: Skill) {
  const { run, scope } = ctx;
  const owed = new Set<string>();
  const noted = () => run.records.get(keys.scriptCall(scope, owed.size));
  for (let call = noted(); call; call = noted()) owed.add(call.name);
  const counts = new Map<string, number>();
  let made = owed.size;
  const diverged = () =>
    new CadreError(
      "script_diverged",
      `The script of ${skill.name} took another path when it restarted. It must make the same calls for the same inputs: read times and random values through a tool.`,
    );

  async function answer(name: string, call: ScriptCall): Promise<Json> {
    if ("tool" in call)
      return withRetries(ctx, async (attempt) => (await callTool(ctx, { name, ...call, attempt })).output);
    const failed = run.records.get(keys.scriptFailure(scope, name));
    if (failed) throw errorFrom(failed);
    const request = {
      purpose: "prompt" as const,
      messages: [{ role: "user" as const, text: call.prompt }],
      schema: call.schema,
    };
    return withRetries(ctx, () => complete(ctx, name, request)).catch((error) => {
      passHalts(error, ctx.signal);
      throw errorFrom(run.records.put(keys.scriptFailure(scope, name), failureOf(error, ctx.step)));
    });
  }

  return {
    async serve(call: ScriptCall): Promise<Json> {
      const hash = hashValue(call, 16);
      counts.set(hash, (counts.get(hash) ?? 0) + 1);
      const name = `${hash}.${counts.get(hash)}`;
      if (!owed.delete(name)) {
        // Parallel branches may reach a new call before an old one, so they get a moment to catch up.
        while (owed.size > 0) {
          const left = owed.size;
          await pause(CATCH_UP_MS, ctx.signal);
          if (owed.size === left) throw diverged();
        }
        run.budget.startStep(keys.scriptCall(scope, made));
        run.records.put(keys.scriptCall(scope, made++), { name });
      }
      return answer(name, call);
    },
    finish(): void {
      if (owed.size > 0) throw diverged();
    },
  };
}

/** Runs a skill's entry script. It cannot pause: it restarts from the top, and its calls replay. */
export async function runSkillScript(
  ctx: UnitContext,
  skill: Skill,
  inputs: JsonObject,
): Promise<StepResult> {
  const { run, scope, signal } = ctx;
  const { runScript } = await import("../tools/scripts/run.js");
  const { serve, finish } = server(ctx, skill);
  const outDir = join(runFolder(run.settings.dir, run.id), hashText(scope, 12));
  // The script starts from the top, so what it wrote before a pause would be written twice.
  await rm(outDir, { recursive: true, force: true });
  const trusted = isTrusted(run.settings.scripts, [skill.name]);
  await run.writer.flush();
  const returned = await runScript({
    skill,
    inputs,
    trusted,
    dir: run.settings.dir,
    timeoutMs: scriptTimeoutMs(run.settings.scripts),
    outDir,
    signal,
    serve,
  });
  finish();
  const { output, text } = run.redact(returned);
  const files = await keepFiles(run, returned.files);
  const result = run.results.keep(output, text).id;
  if (files.length > 0) run.records.put(keys.call(scope, "script"), { tool: skill.name, result, files });
  return { result };
}
