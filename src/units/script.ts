import { join } from "node:path";
import { toMs } from "../core/duration.js";
import { CadreError, errorFrom, type Failure, failureOf } from "../core/errors.js";
import { hashText, hashValue, type Json, type JsonObject } from "../core/json.js";
import type { Skill } from "../core/organisation.js";
import { keepFiles, runFolder } from "../journal/files.js";
import { passHalts, pause } from "../journal/halt.js";
import { type Deed, deedKey } from "../journal/records.js";
import { callTool } from "../tools/gate/gate.js";
import type { Desk, Ending } from "./brief.js";
import { complete, patiently } from "./model-call.js";

const DEFAULT_TIMEOUT = "5m";
const CATCH_UP_MS = 1000;

type ScriptCall = { tool: string; args: JsonObject } | { prompt: string; schema?: JsonObject };

/**
 * Answers a script's calls. Each is named by its content, so that parallel calls replay in any order.
 * A restarted script must make again every call that it made before; it is held to that before a new one runs.
 */
function server(desk: Desk, skill: Skill) {
  const { run, scope } = desk;
  const prefix = `${scope}!script:`;
  const owed = new Set<string>();
  const noted = () => run.records.get<{ name: string }>(`${prefix}${owed.size}`);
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
      return patiently(
        desk,
        async (willRetry) => (await callTool(desk, { name, ...call, willRetry })).output,
      );
    const failed = run.records.get<Failure>(`${prefix}${name}`);
    if (failed) throw errorFrom(failed);
    const request = {
      purpose: "prompt" as const,
      messages: [{ role: "user" as const, text: call.prompt }],
      schema: call.schema,
    };
    return patiently(desk, () => complete(desk, name, request)).catch((error) => {
      passHalts(error, desk.signal);
      throw errorFrom(run.records.put(`${prefix}${name}`, failureOf(error, desk.step)));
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
          await pause(CATCH_UP_MS, desk.signal);
          if (owed.size === left) throw diverged();
        }
        run.budget.startStep(`${prefix}${made}`);
        run.records.put(`${prefix}${made++}`, { name });
      }
      return answer(name, call);
    },
    finish(): void {
      if (owed.size > 0) throw diverged();
    },
  };
}

/** Runs a skill's entry script. It cannot pause: it restarts from the top, and its calls replay. */
export async function runSkillScript(desk: Desk, skill: Skill, inputs: JsonObject): Promise<Ending> {
  const { run, scope, signal } = desk;
  const { trust, timeout = DEFAULT_TIMEOUT } = run.settings.scripts;
  const { runScript } = await import("../tools/scripts/run.js");
  const { serve, finish } = server(desk, skill);
  const outDir = join(runFolder(run.settings.dir, run.id), hashText(scope, 12));
  const trusted = trust.includes("*") || trust.includes(skill.name);
  const returned = await runScript({
    skill,
    inputs,
    trusted,
    timeoutMs: toMs(timeout),
    outDir,
    signal,
    serve,
  });
  finish();
  const { output, text } = run.redact(returned);
  const files = await keepFiles(run, returned.files);
  const result = run.results.keep(output, text).id;
  if (files.length > 0) run.records.put<Deed>(deedKey(scope, "script"), { tool: skill.name, result, files });
  return { result };
}
